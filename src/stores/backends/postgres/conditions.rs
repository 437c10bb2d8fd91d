//! The conditions on a mapped table, with defaults for those that the map does not give. Each is a list
//! of alternatives in which `NOT EXISTS` stands outermost, where the server makes it one join.

use super::catalog::{Catalog, ForeignKey, Table};
use super::connection::identifier;
use super::query::select_any;
use super::reads::Reads;
use super::{ctids, syntax};
use crate::stores::api::session::OnDelete;
use crate::stores::map::Rule;
use crate::stores::sql::syntax::{self as sql_text, bracketed};

#[derive(Default)]
pub struct Conditions {
    /// They err towards counting a row.
    pub without_subject: Vec<String>,
    /// They err towards leaving a row, since a prune deletes these.
    pub orphans: Vec<String>,
    /// Exact, where it can be written.
    pub nobody_reaches: Option<String>,
    /// Whether `without_subject` may miss rows whose parent is gone.
    pub hides_orphans: bool,
    /// Whether the `where` finds the owner in another table.
    pub is_indirect: bool,
    /// Whether a tie takes its rows along when those that the `where` reads go.
    pub follows_parent: bool,
}

/// A table under a map.
pub struct Setting<'a> {
    pub catalog: &'a Catalog,
    pub table: &'a Table,
    /// What its `where` reads.
    pub reads: &'a Reads,
    /// Its `where` for any subject at all, if that can be written.
    pub for_anyone: Option<String>,
    pub parents: Vec<&'a ForeignKey>,
    /// A preset's `unowned` is never null.
    pub is_preset: bool,
}

fn all(conditions: impl IntoIterator<Item = String>) -> String {
    String::from_iter(conditions.into_iter().map(|condition| format!("{condition} AND "))) + "true"
}

fn with_id(condition: &str, id: &str) -> String {
    bracketed(&sql_text::with_parameters(condition, |name| (name == ":subject").then(|| id.to_owned())))
}

impl Setting<'_> {
    pub fn conditions(&self, rule: &Rule) -> Conditions {
        let stated_orphans = rule.orphans.as_deref().map(|orphans| vec![bracketed(orphans)]);
        let dangling = || self.parents.iter().map(|key| self.dangles(key));
        let Some(condition) = &rule.condition else {
            let by_default = if rule.is_impersonal() { Vec::new() } else { dangling().collect() };
            return Conditions { orphans: stated_orphans.unwrap_or(by_default), ..Conditions::default() };
        };
        let owners = Vec::from_iter(self.parents.iter().filter(|key| self.reads.sources.contains(&key.parent)));
        let nobody_reaches = self.nobody_reaches();
        let unreached = nobody_reaches.clone().unwrap_or_else(|| {
            all(owners.iter().map(|key| self.lacks_parent(key)).chain(self.names_no_one(condition)))
        });
        // No subject has the empty id.
        let is_null = self.is_null(condition);
        let is_empty = with_id(condition, "(''::text)");
        let unowned = match rule.unowned.as_deref().map(bracketed) {
            None => vec![format!("({is_null} OR {is_empty}) AND {unreached}")],
            Some(stated) if self.is_preset => vec![stated],
            Some(stated) => vec![format!("({is_null} AND {stated} IS NULL OR {is_empty}) AND {unreached}"), stated],
        };

        let is_indirect = self.reads.sources.iter().any(|source| *source != self.table.oid);
        let has_one_path = !sql_text::has_alternatives(condition);
        let lost_owner = Vec::from_iter(owners.iter().map(|key| format!("{} AND {unreached}", self.dangles(key))));
        let is_read = |column: &String| self.reads.own.contains(column);
        let in_full = nobody_reaches.clone().filter(|_| is_indirect && rule.unowned.is_none());
        // These are false, and not null, for a document or a list that names nobody. In JSON they also miss numbers.
        let has_word = |word: &&str| syntax::count(condition, word) > 0;
        let searches_values = ["@>", "<@", "@?", "@@", "?", "&&"].iter().any(|operator| condition.contains(operator))
            || ["ANY", "to_jsonb", "jsonb_build_object"].iter().any(has_word);
        let is_tied = has_one_path && owners.iter().any(|key| key.child_columns.iter().all(is_read));
        let out_of_sight = if stated_orphans.is_some() {
            stated_orphans.clone()
        } else if searches_values && rule.unowned.is_none() && nobody_reaches.is_none() && !self.is_preset {
            None
        } else if let Some(in_full) = in_full {
            Some(vec![in_full])
        } else if let Some(stranded) = self.stranded(condition).filter(|_| is_indirect && !is_tied) {
            Some(vec![stranded])
        } else if is_tied || self.reads.sources.is_empty() || rule.unowned.is_some() {
            Some(lost_owner.clone())
        } else {
            nobody_reaches.clone().map(|condition| vec![condition])
        };

        // A dangling key makes no orphan of a row that may have an owner by another way.
        let is_certain = nobody_reaches.is_some() || (has_one_path && self.reads.sources.is_empty());
        let nobodys =
            dangling().flat_map(|dangles| unowned.iter().map(move |unowned| format!("{dangles} AND {unowned}")));
        let default_orphans = if is_certain { nobodys.chain(lost_owner).collect() } else { Vec::new() };
        Conditions {
            hides_orphans: out_of_sight.is_none(),
            without_subject: [unowned, out_of_sight.unwrap_or_default()].concat(),
            orphans: stated_orphans.unwrap_or(default_orphans),
            follows_parent: owners.iter().any(|key| key.tie != OnDelete::Clear),
            nobody_reaches,
            is_indirect,
        }
    }

    fn qualified(&self, column: &str) -> String {
        format!("{}.{}", self.table.alias(), identifier(column))
    }

    fn is_null(&self, condition: &str) -> String {
        // The plainest form is the commonest, and an index can answer it.
        if let Some(column) = syntax::compared_column(condition) {
            return format!("{column} IS NULL");
        }
        let all_null = all(self.reads.own.iter().map(|column| format!("{} IS NULL", self.qualified(column))));
        format!("({} IS NULL OR ({all_null} AND {}))", bracketed(condition), !self.reads.own.is_empty())
    }

    fn nobody_reaches(&self) -> Option<String> {
        let for_anyone = self.for_anyone.as_deref()?;
        if syntax::count(for_anyone, "SELECT") == 0 {
            return Some(format!("{} IS NOT TRUE", bracketed(for_anyone)));
        }
        Some(format!(
            "NOT EXISTS (SELECT FROM ({}) AS \"the owned\" WHERE ({}) = ({}))",
            select_any(self.table, syntax::alternatives(for_anyone).into_iter().map(bracketed)),
            "\"the owned\".tableoid, \"the owned\".ctid",
            ctids::columns(&self.table.alias())
        ))
    }

    /// With `sender = :subject OR recipient = :subject`, one null column does not make a row nobody's.
    fn names_no_one(&self, condition: &str) -> Vec<String> {
        let fails_with = |column: &String| {
            format!("{} IS NOT TRUE", with_id(condition, &format!("nullif({}::text, '')", self.qualified(column))))
        };
        if self.reads.own.len() > 1 { self.reads.own.iter().map(fails_with).collect() } else { Vec::new() }
    }

    fn lacks_parent(&self, key: &ForeignKey) -> String {
        let (parent, alias) = (self.catalog.tables[&key.parent].sql_name(), "\"its parent\"");
        format!("NOT EXISTS (SELECT FROM {parent} AS {alias} WHERE {})", key.join(alias, &self.table.alias()))
    }

    fn dangles(&self, key: &ForeignKey) -> String {
        let are_set = key.child_columns.iter().map(|column| format!("{} IS NOT NULL", self.qualified(column)));
        all(are_set.chain([self.lacks_parent(key)]))
    }

    /// Under `a IN (SELECT b FROM t WHERE ...)`, no subject reaches a row whose `a` is not in `t` at all.
    fn stranded(&self, condition: &str) -> Option<String> {
        let subquery = sql_text::in_selects(condition).into_iter().next()?;
        let (own, parent) = subquery.whole?;
        let key = subquery.column;
        let table = self.table.alias();
        Some(format!("NOT EXISTS (SELECT FROM {parent} AS \"its parent\" WHERE \"its parent\".{key} = {table}.{own})"))
    }
}
