//! The entries of a map for a program that makes its tables as it goes.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Parent, Rule};
use crate::sqlite_file::identifier;
use crate::stores::sql::syntax::bracketed;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EachTable {
    pub named_by: String,
    pub subject_column: String,
    /// An expression for the subject, where it is not the whole of that column.
    subject: Option<String>,
    /// Also covers those without the column, if a foreign key leads from them to one that has it.
    #[serde(default)]
    pub with_children: bool,
    /// A row's time is the first of these that it has. They are columns, or else keys in `times_in`.
    #[serde(default)]
    pub times: Vec<String>,
    /// A column of JSON.
    times_in: Option<String>,
    /// If given, only the tables that have one of these for their key expire.
    expiring_keys: Option<Vec<String>>,
    /// Secret in each table that has them.
    #[serde(default)]
    pub secret: Vec<String>,
    #[serde(default)]
    pub parts: Vec<Part>,
}

/// A table whose rows belong to others, though no foreign key says so.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub table: String,
    /// By default, the tables whose key is the columns that `on` leads to.
    of: Option<String>,
    on: BTreeMap<String, String>,
    orphans: Option<String>,
}

/// A table that has its entry already.
pub struct Whole<'a> {
    pub name: &'a str,
    pub sql_name: String,
    pub rule: &'a Rule,
}

impl EachTable {
    /// The entry for a table that is found this way.
    pub fn rule(&self, condition: String, key: Vec<String>, has_column: impl Fn(&str) -> bool) -> Rule {
        let time = |name: &String| match &self.times_in {
            Some(json) => has_column(json).then(|| format!("{json} ->> '{name}'")),
            None => has_column(name).then(|| format!("CAST({name} AS TEXT)")),
        };
        let times = Vec::from_iter(self.times.iter().filter_map(time));
        let may_expire = self.expiring_keys.as_ref().is_none_or(|keys| key.iter().any(|column| keys.contains(column)));
        let mut rule = Rule::default().named_by(key);
        rule.condition = Some(condition);
        rule.time = (!times.is_empty()).then(|| format!("coalesce({}, NULL)", times.join(", ")));
        rule.expires = (!may_expire).then_some(false);
        rule.secret = self.secret.iter().filter(|column| has_column(column)).cloned().collect();
        rule
    }

    /// A row that names no subject is the subject's whose record it belongs to. Where it may belong to
    /// several tables it is tied to none, so that erasing one of their records reports it as left.
    pub fn part_rule(
        &self,
        part: &Part,
        key: Vec<String>,
        has_column: impl Fn(&str) -> bool,
        tables: &[Whole<'_>],
    ) -> Option<Rule> {
        let is_its_whole = |whole: &&Whole<'_>| match &part.of {
            Some(name) => name == whole.name,
            None => whole.rule.id_columns().iter().eq(part.on.values()),
        };
        if !part.on.keys().all(|column| has_column(column)) {
            return None;
        }
        let wholes = Vec::from_iter(tables.iter().filter(is_its_whole));
        let has_subject = has_column(&self.subject_column);
        let guard = if has_subject { format!("{} AND ", self.names_nobody()) } else { String::new() };
        let own = column_list(part.on.keys());
        let theirs = column_list(part.on.values());
        let through = |Whole { sql_name, rule, .. }: &&Whole<'_>| {
            Some(format!("{guard}({own}) IN (SELECT {theirs} FROM {sql_name} WHERE {})", rule.condition.as_ref()?))
        };
        let ways = has_subject.then(|| self.by_subject()).into_iter().chain(wholes.iter().filter_map(through));
        let Some(condition) = ways.reduce(|one, other| format!("{one} OR {other}")) else {
            return Some(Rule::default().named_by(part.on.keys().cloned().collect()));
        };
        let mut rule = self.rule(condition, key, has_column);
        let lacks_owner = Vec::from_iter(wholes.iter().map(|whole| self.has_no_owner_in(whole, part)));
        rule.unowned = (!wholes.is_empty()).then(|| format!("{guard}{}", lacks_owner.join(" AND ")));
        if let [whole] = wholes[..] {
            rule.belongs_to = Some(Parent { table: whole.name.to_owned(), on: part.on.clone() });
            rule.orphans = part.orphans.clone();
        }
        Some(rule)
    }

    fn has_no_owner_in(&self, whole: &Whole<'_>, part: &Part) -> String {
        let parent = without_schema(whole.name);
        let child = without_schema(&part.table);
        let equals =
            |(own, its): (&String, &String)| format!("{parent}.{} = {child}.{}", identifier(its), identifier(own));
        let join = Vec::from_iter(part.on.iter().map(equals)).join(" AND ");
        let unowned = whole.rule.unowned.clone().unwrap_or_else(|| self.names_nobody());
        format!("NOT EXISTS (SELECT 1 FROM {} WHERE {join} AND NOT ({unowned}))", whole.sql_name)
    }

    fn names_nobody(&self) -> String {
        format!("coalesce({}, '') = ''", identifier(&self.subject_column))
    }

    pub fn by_subject(&self) -> String {
        let column = || identifier(&self.subject_column);
        format!("{} = :subject", self.subject.as_deref().map_or_else(column, bracketed))
    }
}

/// As a query that names the table calls it.
fn without_schema(table: &str) -> String {
    identifier(table.split_once('.').map_or(table, |(_schema, name)| name))
}

fn column_list<'a>(columns: impl Iterator<Item = &'a String>) -> String {
    Vec::from_iter(columns.map(|column| identifier(column))).join(", ")
}
