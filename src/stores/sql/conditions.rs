//! Derives from a table's entry which of its rows have no subject, and which are orphans.
//!
//! Each result is a list of alternatives, and each alternative is a chain of `AND`s. That keeps `NOT EXISTS`
//! outermost, where PostgreSQL turns it into a single join.

use super::bound_map::Reads;
use super::catalog::{ForeignKey, Table};
use super::database::Base;
use super::syntax::bracketed;
use super::syntax::shape::Shape;
use crate::stores::api::OnDelete;
use crate::stores::map::Rule;

#[derive(Default)]
pub struct Conditions {
    /// True for the rows that no subject's erasure reaches. Uncertain rows are included, since receipts report these
    /// rows as remaining.
    pub without_subject: Vec<String>,
    /// True for the rows that `store prune` deletes. Uncertain rows are left out.
    pub orphans: Vec<String>,
    /// True for the rows that the `where` gives to no subject at all, if that can be written.
    pub reached_by_nobody: Option<String>,
    /// Whether `without_subject` may miss rows that have lost their owner.
    pub may_miss_rows: bool,
    /// Whether the `where` finds the owner in another table.
    pub is_indirect: bool,
    /// Whether the table's rows are deleted, or block the delete, when a row that its `where` reads goes.
    pub follows_parent: bool,
    /// Whether the `where` is just `column = :subject`.
    pub is_plain: bool,
}

/// A mapped table, with all that is known about its entry.
pub struct Setting<'a, D> {
    pub db: &'a D,
    pub table: &'a Table,
    pub rule: &'a Rule,
    /// The form of its `where`.
    pub shape: &'a Shape,
    /// What its `where` reads.
    pub reads: &'a Reads,
    /// Its foreign keys and its `belongs_to`.
    pub parents: Vec<&'a ForeignKey>,
    pub is_preset: bool,
}

impl Conditions {
    pub fn new<D: Base>(setting: &Setting<'_, D>) -> Self {
        let Setting { db, table, rule, shape, .. } = *setting;
        let stated_orphans = rule.orphans.as_deref().map(|orphans| vec![bracketed(orphans)]);
        let Some(condition) = &rule.condition else {
            let by_default = if rule.is_impersonal() { Vec::new() } else { has_lost_all(&setting.parents) };
            return Self { orphans: stated_orphans.unwrap_or(by_default), ..Self::default() };
        };
        let reached_by_nobody = shape.for_anyone.as_ref().map(|for_anyone| db.negate(table, for_anyone));
        let has_no_other_owner = match &reached_by_nobody {
            _ if shape.is_plain => "true".to_owned(),
            Some(exactly) => exactly.clone(),
            None => setting.shows_no_other_owner(condition),
        };
        let unowned = setting.unowned(condition, &has_no_other_owner);
        let lost_owner = each_and(has_lost_all(&setting.owners()), &has_no_other_owner);
        let cut_off = stated_orphans.clone().or_else(|| setting.cut_off(reached_by_nobody.as_ref(), &lost_owner));

        let may_miss_rows = cut_off.is_none();
        let mut without_subject = cut_off.unwrap_or_default();
        // The default for `unowned` is a special case of a row that nobody reaches, so that need not be asked twice.
        let includes_unowned =
            rule.unowned.is_none() && reached_by_nobody.as_ref().is_some_and(|all| without_subject.contains(all));
        if !includes_unowned {
            without_subject.splice(0..0, unowned.iter().cloned());
        }
        if let Some(keep) = &rule.keep {
            // A row that an erasure has overwritten was left on purpose, and was not missed.
            for outcome in keep.outcomes() {
                without_subject = each_and(without_subject, &format!("NOT {}", db.is_overwritten(table, &outcome)));
            }
        }
        Self {
            orphans: stated_orphans.unwrap_or_else(|| setting.default_orphans(&unowned, lost_owner)),
            follows_parent: setting.owners().iter().any(|key| key.on_delete != OnDelete::Clear),
            is_indirect: setting.is_indirect(),
            is_plain: shape.is_plain,
            without_subject,
            reached_by_nobody,
            may_miss_rows,
        }
    }
}

impl<D: Base> Setting<'_, D> {
    fn is_indirect(&self) -> bool {
        !self.reads.sources.is_empty()
    }

    /// The foreign keys that lead to a table in which the `where` looks for the owner.
    fn owners(&self) -> Vec<&ForeignKey> {
        self.parents.iter().copied().filter(|key| self.reads.sources.contains(&key.parent.name)).collect()
    }

    /// The rows that name no subject. Where the map's `unowned` is null or missing, a row is unowned if the place
    /// for its owner is blank.
    fn unowned(&self, condition: &str, has_no_other_owner: &str) -> Vec<String> {
        let by_default = format!("{} AND {has_no_other_owner}", self.is_blank(condition));
        match self.rule.unowned.as_deref().map(bracketed) {
            None => vec![by_default],
            // The presets' conditions allow for nulls themselves.
            Some(stated) if self.is_preset => vec![stated],
            Some(stated) => vec![format!("{stated} IS NULL AND {by_default}"), stated],
        }
    }

    fn is_blank(&self, condition: &str) -> String {
        let has_empty_id = self.with_subject(condition, "CAST('' AS TEXT)");
        if let (true, Some(column)) = (self.shape.is_plain, &self.shape.compared_with_subject) {
            // This is the commonest form, and an index can answer it.
            return format!("({column} IS NULL OR {has_empty_id})");
        }
        let mut ways = vec![format!("{} IS NULL", bracketed(condition))];
        if !self.reads.own.is_empty() {
            ways.push(all(self.reads.own.iter().map(|column| format!("{} IS NULL", self.id_in(column)))));
        }
        // Only an equality can be tried with the empty id. A search for it, as with instr(), would succeed in every row.
        if self.shape.for_anyone.is_some() {
            ways.push(has_empty_id);
        }
        format!("({})", ways.join(" OR "))
    }

    /// A condition that neither a parent nor a column of the row gives it an owner. It is the
    /// fallback for a `where` that has no `Shape::for_anyone`. Every column is tried because, with
    /// `sender = :subject OR recipient = :subject`, one null column does not make a row ownerless.
    fn shows_no_other_owner(&self, condition: &str) -> String {
        let mut tests = Vec::from_iter(self.owners().iter().map(|key| key.lacks_parent()));
        if self.reads.own.len() > 1 {
            let is_not_owner =
                |column: &String| format!("{} IS NOT TRUE", self.with_subject(condition, &self.id_in(column)));
            tests.extend(self.reads.own.iter().map(is_not_owner));
        }
        all(tests)
    }

    /// The rows that name something, such as a parent, that leads to no subject. `None` if they cannot be found.
    fn cut_off(&self, reached_by_nobody: Option<&String>, lost_owner: &[String]) -> Option<Vec<String>> {
        let Self { db, table, rule, shape, .. } = *self;
        let is_stated = rule.unowned.is_some();
        if let Some(reached_by_nobody) = reached_by_nobody {
            let looks_elsewhere = self.is_indirect() || (shape.has_subquery && !is_stated);
            return Some(if looks_elsewhere { vec![reached_by_nobody.clone()] } else { Vec::new() });
        }
        if shape.searches_values && !is_stated && !self.is_preset {
            return None;
        }
        let is_read = |column: &String| self.reads.own.contains(column);
        if shape.has_one_path && self.owners().iter().any(|key| key.child_columns.iter().all(is_read)) {
            return Some(lost_owner.to_vec());
        }
        if let Some(has_parent) = &shape.has_parent {
            return Some(vec![db.negate(table, has_parent)]);
        }
        (is_stated || !(self.is_indirect() || shape.has_subquery)).then(|| lost_owner.to_vec())
    }

    /// The conditions for orphans if the map states none. A row with a dangling reference is not an
    /// orphan if it may have an owner by another path.
    fn default_orphans(&self, unowned: &[String], lost_owner: Vec<String>) -> Vec<String> {
        let is_certain = if self.is_indirect() {
            self.shape.for_anyone.is_some() && !self.owners().is_empty()
        } else {
            self.shape.for_anyone.is_some() || (self.shape.has_one_path && !self.shape.has_subquery)
        };
        if !is_certain {
            return Vec::new();
        }
        let parentless = unowned.iter().flat_map(|unowned| each_and(has_lost_all(&self.parents), unowned));
        parentless.chain(lost_owner).collect()
    }

    /// A column as text, or null if it is empty.
    fn id_in(&self, column: &str) -> String {
        format!("nullif(CAST({} AS TEXT), '')", self.table.qualified(column))
    }

    fn with_subject(&self, condition: &str, id: &str) -> String {
        bracketed(&D::DIALECT.with_parameters(condition, |name| (name == ":subject").then(|| format!("({id})"))))
    }
}

/// True for a row with a dangling reference among these keys, and with no parent by any of the others.
fn has_lost_all(keys: &[&ForeignKey]) -> Vec<String> {
    let with_dangling = |(position, dangling): (usize, &&ForeignKey)| {
        let others = keys.iter().enumerate().filter(|(other, _)| *other != position);
        all([dangling.dangles()].into_iter().chain(others.map(|(_, key)| key.lacks_parent())))
    };
    keys.iter().enumerate().map(with_dangling).collect()
}

fn each_and(alternatives: Vec<String>, condition: &str) -> Vec<String> {
    alternatives.into_iter().map(|alternative| format!("{alternative} AND {condition}")).collect()
}

fn all(conditions: impl IntoIterator<Item = String>) -> String {
    conditions.into_iter().reduce(|one, other| format!("{one} AND {other}")).unwrap_or_else(|| "true".to_owned())
}
