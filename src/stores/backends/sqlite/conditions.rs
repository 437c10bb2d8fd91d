//! The conditions on a mapped table, with defaults for those that the map does not give.

use std::collections::BTreeSet;

use super::compile::Read;
use super::foreign_keys::ForeignKey;
use super::table::Table;
use crate::sqlite_file::identifier;
use crate::stores::api::session::OnDelete;
use crate::stores::map::Rule;
use crate::stores::sql::syntax::{self, bracketed};

#[derive(Default)]
pub struct Conditions {
    pub subject: Option<String>,
    pub shared: Option<String>,
    /// Never null. It errs towards counting a row.
    pub without_subject: Option<String>,
    /// It errs towards leaving a row, since a prune deletes these.
    pub orphans: Option<String>,
    /// The columns of the table itself that `subject` reads.
    pub owner_columns: Vec<String>,
    /// Whether `subject` finds the owner in another table.
    pub is_indirect: bool,
    /// Whether `without_subject` misses the rows that have lost their owner in that table.
    pub misses_orphans: bool,
    /// Whether a tie takes its rows along when those that `subject` reads go.
    pub follows_parent: bool,
}

fn any(conditions: impl IntoIterator<Item = String>) -> String {
    format!("(0{})", String::from_iter(conditions.into_iter().map(|condition| format!(" OR {condition}"))))
}

impl Conditions {
    /// `sources` are the tables that the rule's `where` reads, and `parents` the table's ties to others.
    pub fn new(
        table: &Table,
        rule: &Rule,
        reads: &BTreeSet<Read>,
        sources: &[&str],
        parents: Vec<&ForeignKey>,
    ) -> Self {
        let stated_orphans = rule.orphans.as_deref().map(|orphans| format!("coalesce({}, 0)", bracketed(orphans)));
        let has_parent = any(parents.iter().map(|key| key.has_parent()));
        let dangles = format!("({} AND NOT {has_parent})", any(parents.iter().map(|key| key.dangles())));
        let Some(condition) = &rule.condition else {
            let by_default = (!parents.is_empty() && !rule.is_impersonal()).then_some(dangles);
            return Self { orphans: stated_orphans.or(by_default), ..Self::default() };
        };
        let own = reads.iter().filter(|(read, _)| *read == table.info.name);
        let owner_columns: Vec<_> = own.filter_map(|(_, column)| table.column(column)).cloned().collect();
        let qualified =
            Vec::from_iter(owner_columns.iter().map(|column| format!("{}.{}", table.sql_name(), identifier(column))));
        let owners: Vec<_> = parents.iter().filter(|key| sources.contains(&&*key.parent)).collect();

        // With `sender = :subject OR recipient = :subject`, one null column does not make a row nobody's.
        let subject = bracketed(condition);
        let names_one = |column: &String| {
            let with_id = |name: &str| (name == ":subject").then(|| format!("nullif(CAST({column} AS TEXT), '')"));
            format!("coalesce({}, 0)", syntax::with_parameters(&subject, with_id))
        };
        let by_columns = if qualified.len() > 1 { qualified.iter().map(names_one).collect() } else { Vec::new() };
        let is_indirect = sources.iter().any(|source| *source != table.info.name);
        // A view or an OR may lead to an owner by another way than a foreign key.
        let is_anyones = syntax::for_anyone(condition, " GLOB :glob").filter(|_| is_indirect);
        let is_anyones = is_anyones.map(|condition| format!("coalesce({}, 0)", bracketed(&condition)));
        let is_reached = any(owners.iter().map(|key| key.has_parent()).chain(by_columns).chain(is_anyones.clone()));
        let values = Vec::from_iter(qualified.iter().map(|column| format!("nullif({column} COLLATE BINARY, '')")));
        let all_null =
            if values.is_empty() { "0".to_owned() } else { format!("coalesce({}, NULL) IS NULL", values.join(", ")) };
        let by_default = format!("(({subject} IS NULL OR {all_null}) AND NOT {is_reached})");
        let unowned = match &rule.unowned {
            Some(stated) => format!("(coalesce({}, {by_default}) <> 0)", bracketed(stated)),
            None => by_default,
        };

        let lost_owner = format!("({} AND NOT {is_reached})", any(owners.iter().map(|key| key.dangles())));
        let default_orphans = if !is_indirect {
            (!parents.is_empty()).then(|| format!("({dangles} AND {unowned})"))
        } else {
            (!owners.is_empty() && is_anyones.is_some()).then(|| format!("({lost_owner} OR ({dangles} AND {unowned}))"))
        };
        let has_no_tie = is_indirect && owners.is_empty();
        let stranded = is_anyones.map(|is_anyones| format!("NOT {is_anyones}")).or_else(|| stranded(table, condition));
        let is_stated = rule.orphans.is_some() || rule.unowned.is_some();
        let misses_orphans = has_no_tie && stranded.is_none() && !is_stated;
        let unreached = stated_orphans.clone().unwrap_or_else(|| any([lost_owner].into_iter().chain(stranded)));
        Self {
            shared: rule.shared.as_deref().map(bracketed),
            without_subject: Some(format!("({unowned} OR {unreached})")),
            orphans: stated_orphans.or(default_orphans),
            follows_parent: owners.iter().any(|key| key.tie != OnDelete::Clear),
            subject: Some(subject),
            owner_columns,
            is_indirect,
            misses_orphans,
        }
    }
}

/// Under `a IN (SELECT b FROM t WHERE ...)`, no subject reaches a row whose `a` is not in `t` at all.
fn stranded(table: &Table, condition: &str) -> Option<String> {
    let subquery = syntax::in_selects(condition).into_iter().next()?;
    let (column, parent) = subquery.whole?;
    Some(format!("NOT coalesce({}.{column} IN (SELECT {} FROM {parent}), 0)", table.sql_name(), subquery.column))
}
