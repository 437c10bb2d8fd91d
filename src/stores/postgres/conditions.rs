//! The conditions on a mapped table, with defaults for those that the map does not give. Each is a list
//! of alternatives in which `NOT EXISTS` stands outermost, where the server makes it one join.

use super::catalog::{Catalog, ForeignKey, Table};
use super::connection::identifier;
use super::reads::Reads;
use super::syntax;
use crate::stores::boundary::Tie;
use crate::stores::map::Rule;
use crate::stores::sql_text::{self, bracketed};

#[derive(Default)]
pub struct Conditions {
    /// They err towards counting a row.
    pub without_subject: Vec<String>,
    /// They err towards leaving a row, since a prune deletes these.
    pub orphans: Vec<String>,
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
    pub parents: Vec<&'a ForeignKey>,
    /// A preset's `unowned` is never null.
    pub is_preset: bool,
}

fn all(conditions: impl IntoIterator<Item = String>) -> String {
    String::from_iter(conditions.into_iter().map(|condition| format!("{condition} AND "))) + "true"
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
        let unreached = all(owners.iter().map(|key| self.lacks_parent(key)).chain(self.names_no_one(condition)));
        let by_default = format!("{} AND {unreached}", self.is_null(condition));
        let unowned = match rule.unowned.as_deref().map(bracketed) {
            None => vec![by_default],
            Some(stated) if self.is_preset => vec![stated],
            Some(stated) => vec![format!("{by_default} AND {stated} IS NULL"), stated],
        };

        let lost_owner = Vec::from_iter(owners.iter().map(|key| format!("{} AND {unreached}", self.dangles(key))));
        let nobodys =
            dangling().flat_map(|dangles| unowned.iter().map(move |unowned| format!("{dangles} AND {unowned}")));
        let is_indirect = self.reads.sources.iter().any(|source| *source != self.table.oid);
        let default_orphans = if !owners.is_empty() && !sql_text::has_alternatives(condition) {
            nobodys.chain(lost_owner.clone()).collect()
        } else if is_indirect {
            Vec::new()
        } else {
            nobodys.collect()
        };
        let out_of_sight = stated_orphans.clone().unwrap_or([lost_owner, self.stranded(condition)].concat());
        Conditions {
            without_subject: [unowned, out_of_sight].concat(),
            orphans: stated_orphans.unwrap_or(default_orphans),
            follows_parent: owners.iter().any(|key| key.tie != Tie::Clear),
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

    /// With `sender = :subject OR recipient = :subject`, one null column does not make a row nobody's.
    fn names_no_one(&self, condition: &str) -> Vec<String> {
        let fails_with = |column: &String| {
            let as_id = |name: &str| (name == ":subject").then(|| format!("({}::text)", self.qualified(column)));
            format!("{} IS NOT TRUE", bracketed(&sql_text::with_parameters(condition, as_id)))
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
    fn stranded(&self, condition: &str) -> Vec<String> {
        let lacks_row = |subquery: &sql_text::InSelect| {
            let ((own, parent), table) = (subquery.whole?, self.table.alias());
            let key = subquery.column;
            Some(format!(
                "NOT EXISTS (SELECT FROM {parent} AS \"its parent\" WHERE \"its parent\".{key} = {table}.{own})"
            ))
        };
        sql_text::in_selects(condition).first().and_then(lacks_row).into_iter().collect()
    }
}
