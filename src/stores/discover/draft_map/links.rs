//! How a table points at others: by its foreign keys, and by columns whose names and values suggest one.

use std::cmp::Reverse;
use std::ptr;

use super::names;
use super::people::People;
use crate::base::id_forms::{Form, is_distinctive, may_contain_id, names_person};
use crate::base::sql::identifier;
use crate::stores::api::{ColumnOutline, OnDelete, Reference, Sample, TableOutline};

#[derive(Clone)]
pub struct Link<'t> {
    pub columns: Vec<&'t ColumnOutline>,
    /// If the value is inside the JSON of the one column: the path to it.
    pub path: &'t [String],
    /// The value as SQL.
    pub expression: String,
    pub parent: &'t TableOutline,
    pub parent_columns: Vec<&'t ColumnOutline>,
    /// `None` if no foreign key declares the link.
    pub on_delete: Option<OnDelete>,
    /// Whether it is named after the parent, as `order_id` is.
    pub is_named: bool,
    /// Whether the stored values bear a guess out.
    pub is_confirmed: bool,
}

impl Link<'_> {
    /// The name that says what the parent is to the row.
    pub fn role(&self) -> String {
        if self.path.is_empty() { self.columns[0].name.clone() } else { role_of(self.path) }
    }

    pub fn shown(&self) -> String {
        let columns = Vec::from_iter(self.columns.iter().map(|column| &*column.name)).join(", ");
        [&[columns], self.path].concat().join(".")
    }

    pub fn is_required(&self) -> bool {
        self.path.is_empty() && self.columns.iter().all(|column| column.is_required)
    }

    /// Whether the two sides can be compared without a cast.
    pub fn is_comparable(&self) -> bool {
        self.on_delete.is_some()
            || (self.path.is_empty() && self.columns[0].type_family == self.parent_columns[0].type_family)
    }

    /// Whether a row that stays with this link set stands in the way of deleting its parent.
    pub fn is_enforced(&self) -> bool {
        matches!(self.on_delete, Some(OnDelete::Cascade | OnDelete::Restrict))
    }
}

/// `user.id` says as much as `user_id`.
fn role_of(path: &[String]) -> String {
    let is_bare = path.last().is_some_and(|last| names::stem(last).is_empty() || names::is_own_email(last));
    path[path.len().saturating_sub(if is_bare { 2 } else { 1 })..].join("_")
}

pub fn listed(columns: &[&ColumnOutline]) -> String {
    Vec::from_iter(columns.iter().map(|column| identifier(&column.name))).join(", ")
}

pub fn of<'t>(table: &'t TableOutline, tables: &'t [TableOutline], people: &People<'t>) -> Vec<Link<'t>> {
    let mut links = Vec::from_iter(table.references.iter().filter_map(|key| declared(table, key, tables)));
    // Another schema may be another application's, with users of its own.
    let is_near =
        |table: &TableOutline| table.other_schema.is_none() || table.other_schema == people.table.other_schema;
    if !is_near(table) {
        return links;
    }
    let keys = tables.iter().filter(|parent| is_near(parent)).filter_map(|parent| Some((parent, parent.only_key()?)));
    let mut targets = Vec::from_iter(keys.chain(people.id_columns().map(|column| (people.table, column))));
    targets.retain(|(parent, _)| !ptr::eq(*parent, table) && !parent.is_of_migrations());
    let guesser = Guesser { table, people, targets };
    for column in &table.columns {
        // Beside `owner_type`, `owner_id` points at a different table from row to row.
        let stem = names::stem(&column.name);
        let is_type = |other: &ColumnOutline| names::stem(&other.name) == [&stem[..], &["type".to_owned()]].concat();
        let type_column = table.columns.iter().find(|other| !stem.is_empty() && is_type(other));
        let is_polymorphic =
            |link: &Link| type_column.is_some_and(|types| !link.is_named || types.sample.values.len() > 1);
        if table.references.iter().all(|key| !key.columns.contains(&column.name)) {
            let guess = guesser.guess(column, &[], identifier(&column.name), &column.sample);
            links.extend(guess.filter(|link| !is_polymorphic(link) || !has_numbers(&column.sample)));
        }
        // The ledger keeps a map after an erasure, so a key that is someone's id must not be written into it.
        let is_id =
            |key: &String| may_contain_id(key) || people.id_columns().any(|ids| ids.sample.values.contains(key));
        for (path, sample) in column.json_fields.iter().filter(|(path, _)| !path.iter().any(is_id)) {
            let guess = (table.json_field)(column, path).and_then(|sql| guesser.guess(column, path, sql, sample));
            links.extend(guess.filter(|link| link.is_confirmed && (link.is_named || names::is_party(&link.role()))));
        }
    }
    links
}

fn declared<'t>(table: &'t TableOutline, key: &Reference, tables: &'t [TableOutline]) -> Option<Link<'t>> {
    let parent = tables.iter().find(|parent| parent.name == key.parent)?;
    let columns = key.columns.iter().map(|name| table.column(name)).collect::<Option<Vec<_>>>()?;
    let mut pairs = key.columns.iter().zip(&key.parent_columns);
    Some(Link {
        expression: if columns.len() == 1 { listed(&columns) } else { format!("({})", listed(&columns)) },
        columns,
        path: &[],
        parent,
        parent_columns: key.parent_columns.iter().map(|name| parent.column(name)).collect::<Option<_>>()?,
        on_delete: Some(key.on_delete),
        is_named: pairs.all(|(column, key)| column == key || parent.prefix_if_named_by(key, column).is_some()),
        is_confirmed: true,
    })
}

fn has_numbers(sample: &Sample) -> bool {
    sample.values.iter().all(|value| Form::of(value) == Form::Number)
}

/// How well a column's name fits a parent, from worst to best.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum NameFit {
    None,
    /// `session_id` for `chat_sessions`, or `slack_user` for `users`. It may well mean something else.
    Loose,
    /// `author_id` for the table of people.
    Role,
    Exact,
}

struct Guesser<'a, 't> {
    table: &'t TableOutline,
    people: &'a People<'t>,
    /// The columns that a link may point at.
    targets: Vec<(&'t TableOutline, &'t ColumnOutline)>,
}

impl<'t> Guesser<'_, 't> {
    fn guess(
        &self,
        column: &'t ColumnOutline,
        path: &'t [String],
        expression: String,
        sample: &Sample,
    ) -> Option<Link<'t>> {
        let name = if path.is_empty() { column.name.clone() } else { role_of(path) };
        let are_numbers = has_numbers(sample);
        let fits = self.targets.iter().map(|&(parent, key)| (parent, key, self.name_fit(&name, parent, key)));
        let fits = Vec::from_iter(fits);
        // With a table of `authors`, `author_id` is no user's number.
        let best_name = fits.iter().map(|(.., fit)| *fit).max()?;
        // Any two columns of row numbers overlap, so their values can only refute what the name says.
        let least_fit = if are_numbers { best_name.max(NameFit::Role) } else { NameFit::None };
        let plausible = fits.into_iter().filter(|(.., fit)| *fit >= least_fit).filter_map(|(parent, key, fit)| {
            let common = Vec::from_iter(sample.values.intersection(&key.sample.values));
            let is_mostly_there = !common.is_empty() && common.len() * 2 >= sample.values.len();
            let cannot_tell = sample.values.is_empty() || key.sample.values.is_empty() || !parent.is_sampled_whole();
            let is_plausible = if are_numbers {
                is_mostly_there || cannot_tell
            } else if fit >= NameFit::Role {
                !common.is_empty() || (cannot_tell && have_common_form(sample, &key.sample))
            } else if fit == NameFit::Loose {
                is_mostly_there
            } else {
                (is_mostly_there || !parent.is_sampled_whole()) && common.iter().any(|value| is_distinctive(value))
            };
            let is_people = ptr::eq(parent, self.people.table);
            let is_subject = ptr::eq(key, self.people.subject);
            let is_source = parent.references.iter().all(|other| other.columns != [&*key.name]);
            let is_confirmed = !common.is_empty();
            let rank =
                (is_confirmed, is_people, fit, common.len(), is_subject, is_source, Reverse(parent.words().len()));
            is_plausible.then_some((rank, parent, key))
        });
        let ((is_confirmed, _, fit, ..), parent, key) = plausible.max_by_key(|(rank, ..)| *rank)?;
        Some(Link {
            columns: vec![column],
            path,
            expression,
            parent,
            parent_columns: vec![key],
            on_delete: None,
            is_named: fit == NameFit::Exact || parent.prefix_if_named_by(&key.name, &name).is_some(),
            is_confirmed,
        })
    }

    fn name_fit(&self, name: &str, parent: &TableOutline, key: &ColumnOutline) -> NameFit {
        let is_people = ptr::eq(parent, self.people.table);
        let is_main_key = parent.primary_key == [&*key.name] || ptr::eq(key, self.people.subject);
        let stem = names::stem(name);
        let has_same_name = !stem.is_empty() && !name.eq_ignore_ascii_case("name") && stem == names::stem(&key.name);
        // Two tables that are both keyed by `code` need have nothing to do with each other.
        if is_people && has_same_name && (is_main_key || names::is_own_email(name)) {
            return NameFit::Exact;
        }
        match parent.prefix_if_named_by(&key.name, name) {
            Some(_) if !is_main_key && name.to_lowercase().ends_with(&key.name.to_lowercase()) => NameFit::Exact,
            Some(prefix) if is_main_key && self.table.words().starts_with(&prefix) => NameFit::Exact,
            Some(_) if is_main_key && is_people => NameFit::Role,
            Some(_) => NameFit::Loose,
            None if is_people && is_main_key && (names::is_party(name) || names::is_creator(name)) => NameFit::Role,
            None if is_people && names_person("", name) => NameFit::Loose,
            None if has_same_name && names::is_key(name) => NameFit::Loose,
            None => NameFit::None,
        }
    }
}

fn have_common_form(one: &Sample, other: &Sample) -> bool {
    let forms =
        |sample: &Sample| std::collections::HashSet::<_>::from_iter(sample.values.iter().map(|id| Form::of(id)));
    other.values.is_empty() || !forms(one).is_disjoint(&forms(other))
}
