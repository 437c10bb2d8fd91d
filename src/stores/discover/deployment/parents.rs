//! The columns of the application's databases, as candidates for the `from` of an edge.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::Result;

use crate::base::id_forms::{Form, is_distinctive, may_contain_id, names_identifier};
use crate::ledger::attachments::Attachment;
use crate::stores::api::{Access, Listing, Options, Rows, Session, Timeouts};
use crate::stores::discover::outline;
use crate::stores::engine::open::{bind, connect};
use crate::stores::map::edges::canonical;
use crate::stores::registry;

/// A longer value is a text, and names nothing in another store.
const LONGEST_VALUE: usize = 1_024;
/// For how many of a column's repeated values the owners are compared.
const MOST_REPEATED_VALUES: usize = 20;

#[derive(Default)]
pub struct Parents {
    pub columns: Vec<Column>,
    /// The ids and aliases of the people in those databases.
    people: HashSet<String>,
}

pub struct Column {
    /// `STORE.TABLE.COLUMN`
    pub from: String,
    is_primary_key: bool,
    /// Whether a value identifies something of one person's, as a thread's id does and a model's name does not.
    is_identifier: bool,
    /// The canonical values that could name a session or a file.
    pub values: HashSet<String>,
}

/// Says how many of some values a column has.
pub struct Fit<'p> {
    pub from: &'p str,
    pub matched: usize,
    pub compared: usize,
}

impl Fit<'_> {
    pub fn review(&self, what: &str) -> String {
        format!(
            "{} of {} {what} are values of {}, which is taken to say whose they are",
            self.matched, self.compared, self.from
        )
    }
}

impl Parents {
    /// Reads the mapped tables of an SQL store that has a map of its own.
    pub fn add(&mut self, store: &Attachment, timeouts: Timeouts) -> Result<()> {
        let location = registry::locate(&store.path, None, &Options::new(), timeouts)?;
        let located = Attachment { path: location.address, options: location.options, ..store.clone() };
        let mut session = connect(&located, Access::Read, timeouts)?;
        bind(&mut *session, &located)?;
        for listing in [Listing::Subjects, Listing::Aliases] {
            session.list(&store.name, listing, &mut |ids| self.people.extend(ids.iter().map(|id| canonical(id))))?;
        }
        let schema = session.schemas().of(&store.name)?;
        for table in outline(&store.path, &Options::new(), timeouts)? {
            let Some(mapped) = schema.tables.iter().find(|mapped| schema.display_name(&mapped.name) == table.name)
            else {
                continue;
            };
            let secrets = schema.secrets.get(&mapped.name);
            for column in
                table.columns.iter().filter(|column| secrets.is_none_or(|secrets| !secrets.contains(&column.name)))
            {
                let rows_by_value = names_in(&*session, &store.name, &mapped.name, &column.name)?;
                let is_primary_key = table.primary_key == [&*column.name];
                let is_identifier = is_primary_key
                    || (names_identifier(&column.name) && each_has_one_owner(&*session, &store.name, &rows_by_value)?);
                self.columns.push(Column {
                    from: format!("{}.{}.{}", store.name, table.name, column.name),
                    is_primary_key,
                    is_identifier,
                    values: rows_by_value.into_keys().collect(),
                });
            }
        }
        Ok(())
    }

    /// Whether most of the values are people's ids. `None` if no person is known.
    pub fn are_people(&self, values: &BTreeSet<String>) -> Option<bool> {
        let matched = values.iter().filter(|value| self.people.contains(&canonical(value))).count();
        (!self.people.is_empty()).then_some(matched > 0 && matched * 2 >= values.len())
    }

    /// Whether a folder is named like one of many, after a date, a person or anything else that has an id.
    pub fn is_one_of_many(&self, folder: &Path) -> bool {
        let name = canonical(&folder.file_name().unwrap_or_default().to_string_lossy());
        // `s3` and `api-v2` are ordinary names.
        let mut numbers = name.split(|letter: char| !letter.is_ascii_digit()).filter(|digits| !digits.is_empty());
        let is_numbered = numbers.any(|digits| digits.len() >= "YYYY".len() || !name.contains(char::is_alphabetic));
        let is_id = self.columns.iter().any(|column| column.is_identifier && column.values.contains(&name));
        is_numbered || is_id || may_contain_id(&name) || self.people.contains(&name)
    }

    /// Whether a text has a word that can only be one of the people's ids.
    pub fn is_anyone_in(&self, text: &str) -> bool {
        let words = text.split(|letter: char| !letter.is_alphanumeric() && !"@._-+".contains(letter));
        words.map(|word| word.trim_end_matches('.')).any(|word| self.people.contains(word) && is_distinctive(word))
    }

    /// Returns the column of identifiers that has the most of these values, if it has at least half of them. Of two that
    /// have as many, a primary key is where the values come from.
    pub fn best_fit(&self, values: &BTreeSet<String>) -> Option<Fit<'_>> {
        let values = Vec::from_iter(values.iter().map(|value| canonical(value)));
        let matched = |column: &Column| values.iter().filter(|value| column.values.contains(*value)).count();
        let identifiers = self.columns.iter().filter(|column| column.is_identifier);
        let column = identifiers.rev().max_by_key(|column| (matched(column), column.is_primary_key))?;
        let fit = Fit { from: &column.from, matched: matched(column), compared: values.len() };
        (fit.matched > 0 && fit.matched * 2 >= fit.compared).then_some(fit)
    }
}

/// A number is left out, because any two columns of row numbers have values in common.
fn names_in(session: &dyn Session, store: &str, table: &str, column: &str) -> Result<HashMap<String, Rows>> {
    let mut names = HashMap::<_, Rows>::new();
    session.field_values(store, table, &[column.to_owned()], None, &mut |row, values| {
        let is_name = |value: &&String| value.len() <= LONGEST_VALUE && Form::of(value) != Form::Number;
        for value in values.iter().filter(is_name) {
            names.entry(canonical(value)).or_default().insert(row.clone());
        }
    })?;
    Ok(names)
}

/// Looks at the values that the most rows have, since those are the likeliest to be several people's.
fn each_has_one_owner(session: &dyn Session, store: &str, rows_by_value: &HashMap<String, Rows>) -> Result<bool> {
    let mut repeated = Vec::from_iter(rows_by_value.iter().filter(|(_, rows)| rows.len() > 1));
    repeated.sort_by_key(|&(value, rows)| (Reverse(rows.len()), value));
    for (_, rows) in repeated.into_iter().take(MOST_REPEATED_VALUES) {
        if !session.have_common_owner(store, rows)? {
            return Ok(false);
        }
    }
    Ok(true)
}
