//! Drafts a map from a database's foreign keys and names, for a person to review.

mod guesses;

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::Serialize;

use crate::base::error::Kind;
use crate::base::sql::identifier;
use crate::base::text::{quoted, quoted_list};
use crate::stores::api::{ColumnOutline, OnDelete, Reference, TableOutline};
use crate::stores::map::Parent;

#[derive(Serialize)]
pub struct Draft {
    pub tables: BTreeMap<String, Entry>,
}

#[derive(Default, Serialize)]
pub struct Entry {
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shared: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    belongs_to: Option<Parent>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    id_column: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    secret: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
}

/// Drafts a map. `subject` names the column that holds a subject's id, as `TABLE.COLUMN`.
pub fn draft(tables: &[TableOutline], subject: &str) -> Result<Draft> {
    let (people, column) = find_subject(tables, subject)?;
    let mut drafter = Drafter { tables, people, subject: &column.name, decided: BTreeMap::new() };
    let root = Entry { condition: Some(is_subject(column)), id_column: people.primary_key.clone(), ..Entry::default() };
    // Work outwards from the subject's table, so that the nearest owner wins: a vote belongs to its
    // voter, although it also points at someone else's review.
    let mut generation = vec![(people.name.clone(), root)];
    while !generation.is_empty() {
        drafter.decided.extend(generation);
        generation = drafter
            .undecided()
            .filter_map(|table| Some((table.name.clone(), drafter.entry_through_parent(table)?)))
            .collect();
    }
    let rest = drafter
        .undecided()
        .map(|table| (table.name.clone(), Entry { review: Some(drafter.undecided_review(table)), ..Entry::default() }));
    let rest = Vec::from_iter(rest);
    tables.iter().for_each(|table| drafter.mark_obstacles(table));
    let mut entries: BTreeMap<_, _> = drafter.decided.into_iter().chain(rest).collect();
    for table in tables {
        entries.entry(table.name.clone()).and_modify(|entry| entry.secret = table.likely_secrets());
    }
    Ok(Draft { tables: entries })
}

fn find_subject<'t>(tables: &'t [TableOutline], subject: &str) -> Result<(&'t TableOutline, &'t ColumnOutline)> {
    let invalid = |problem: String| Kind::InvalidInput.because(problem).field("subject");
    let named = subject.match_indices('.').find_map(|(dot, _)| {
        Some((tables.iter().find(|table| table.name.eq_ignore_ascii_case(&subject[..dot]))?, &subject[dot + 1..]))
    });
    let Some((table, column)) = named else {
        let names = quoted_list(tables.iter().map(|table| &table.name));
        bail!(invalid(format!("{} is not TABLE.COLUMN with one of the tables {names}", quoted(subject))));
    };
    let columns = quoted_list(table.columns.iter().map(|column| &column.name));
    let missing = || invalid(format!("{} has no column {}, only {columns}", quoted(&table.name), quoted(column)));
    Ok((table, table.column(column).ok_or_else(missing)?))
}

fn is_subject(column: &ColumnOutline) -> String {
    let name = identifier(&column.name);
    if column.is_untyped { format!("CAST({name} AS TEXT) = :subject") } else { format!("{name} = :subject") }
}

fn listed(columns: &[String]) -> String {
    Vec::from_iter(columns.iter().map(|column| identifier(column))).join(", ")
}

struct Drafter<'a> {
    tables: &'a [TableOutline],
    people: &'a TableOutline,
    subject: &'a str,
    decided: BTreeMap<String, Entry>,
}

impl Drafter<'_> {
    fn undecided(&self) -> impl Iterator<Item = &TableOutline> {
        self.tables.iter().filter(|table| !self.decided.contains_key(&table.name))
    }

    /// Returns the entry for a table whose rows belong to a table that is already decided, or
    /// `None` if they belong to none.
    fn entry_through_parent(&self, table: &TableOutline) -> Option<Entry> {
        let references =
            [table.references.clone(), table.guessed_references(self.tables, (self.people, self.subject))].concat();
        let is_owner = |reference: &Reference| {
            let parent = self.tables.iter().find(|parent| parent.name == reference.parent);
            self.decided.contains_key(&reference.parent)
                && parent.is_some_and(|parent| table.belongs_by(reference, parent))
        };
        let has_declared_owner = references
            .iter()
            .filter(|reference| is_owner(reference))
            .map(|reference| reference.on_delete.is_some())
            .max()?;
        // Prefer declared foreign keys to references guessed from names. But keep every reference
        // to the table of people, since any of them may name the row's author.
        let mut owners = references.clone();
        owners.retain(|reference| {
            (is_owner(reference) && reference.on_delete.is_some() == has_declared_owner)
                || reference.parent == self.people.name
        });
        let conditions =
            owners.iter().map(|reference| self.condition_through(table, reference)).collect::<Option<Vec<_>>>()?;
        let columns = quoted_list(owners.iter().flat_map(|reference| &reference.columns));
        let mut entry = Entry {
            condition: Some(conditions.join(" OR ")),
            id_column: table.primary_key.clone(),
            ..Entry::default()
        };
        match &owners[..] {
            [only @ Reference { on_delete: Some(OnDelete::Restrict), .. }]
                if only.parent == self.people.name && !self.people.is_named_by(only) =>
            {
                entry.review =
                    Some(format!("{columns} is required, but may only say who made a row that is not theirs"));
            }
            [Reference { on_delete: Some(_), .. }] => {}
            [Reference { columns: own, parent, parent_columns, .. }] => {
                entry.review =
                    Some(format!("only the name of {columns} says that its rows belong to {}", quoted(parent)));
                let on = own.iter().cloned().zip(parent_columns.iter().cloned()).collect();
                let is_by_key =
                    self.tables.iter().any(|table| table.name == *parent && table.primary_key == *parent_columns);
                entry.belongs_to = is_by_key.then(|| Parent { table: parent.clone(), on });
            }
            several => {
                let is_someone_elses = |(reference, condition): (&Reference, &String)| {
                    format!("({} IS NOT NULL AND NOT ({condition}))", identifier(&reference.columns[0]))
                };
                entry.shared = Some(Vec::from_iter(several.iter().zip(&conditions).map(is_someone_elses)).join(" OR "));
                entry.review = Some(format!("{columns} may lead to different people; such a row is left as shared"));
            }
        }
        Some(entry)
    }

    /// Returns a condition that is true of the rows of `table` that reach the subject through `reference`.
    fn condition_through(&self, table: &TableOutline, reference: &Reference) -> Option<String> {
        let Reference { columns, parent, parent_columns, .. } = reference;
        if *parent == self.people.name && *parent_columns == [self.subject] {
            return table.column(&columns[0]).map(is_subject);
        }
        let own = if columns.len() == 1 { listed(columns) } else { format!("({})", listed(columns)) };
        let Entry { condition, shared, .. } = self.decided.get(parent)?;
        // The children of a shared row stay with it.
        let condition = match shared {
            Some(shared) => format!("({}) AND NOT ({shared})", condition.as_ref()?),
            None => condition.clone()?,
        };
        Some(format!("{own} IN (SELECT {} FROM {} WHERE {condition})", listed(parent_columns), identifier(parent)))
    }

    /// Asks for a review if the table has a restricting foreign key that its `where` does not
    /// follow. Another person's row could then point at the subject's row, and block the erasure.
    fn mark_obstacles(&mut self, table: &TableOutline) {
        let Some(Entry { condition: Some(condition), review: None, .. }) = self.decided.get(&table.name) else {
            return;
        };
        let is_obstacle = |reference: &&Reference| {
            reference.on_delete == Some(OnDelete::Restrict)
                && self.decided.contains_key(&reference.parent)
                && self
                    .condition_through(table, reference)
                    .is_none_or(|condition_through| condition_through != *condition)
        };
        let Some(Reference { columns, parent, .. }) = table.references.iter().find(is_obstacle) else { return };
        let review = format!(
            "an erasure fails while {} of another person's row points at the subject's row of {}; if it can, widen \"where\"",
            quoted_list(columns),
            quoted(parent)
        );
        self.decided.entry(table.name.clone()).and_modify(|entry| entry.review = Some(review));
    }

    /// Returns the `review` text for a table whose owner could not be decided.
    fn undecided_review(&self, table: &TableOutline) -> String {
        let decided = || self.tables.iter().filter(|other| self.decided.contains_key(&other.name));
        let naming = table.references.iter().find(|reference| self.decided.contains_key(&reference.parent));
        let named_by = decided().find(|other| other.references.iter().any(|reference| reference.parent == table.name));
        let finding = match (naming, named_by) {
            (Some(reference), _) => {
                format!(
                    "{} names a row of {}, but its rows may be someone else's",
                    quoted_list(&reference.columns),
                    quoted(&reference.parent)
                )
            }
            (None, Some(other)) => {
                format!("{} points at its rows, which may be shared or a person's own", quoted(&other.name))
            }
            (None, None) => "nothing ties it to the subject".to_owned(),
        };
        format!("undecided: {finding}; give it a \"where\", or \"personal\": false")
    }
}
