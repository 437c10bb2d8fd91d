//! One JSON object as a checked row of a record table.

use std::borrow::Cow;

use rusqlite::types::{Value, ValueRef};
use strum::VariantArray;

use super::fields;
use super::members::Members;
use crate::base::error::{Failure, Kind};
use crate::base::json;
use crate::base::text::{MAX_ID_LENGTH, quoted, unpadded};
use crate::base::time::Timestamp;
use crate::keys::Key;
use crate::ledger::lines;
use crate::ledger::tables::{FactStatus, ID, PROJECT, SUBJECT, Table};

pub struct Defaults<'a> {
    pub key: &'a Key,
    /// The project for records that name none. An error here is reported only if such a record appears.
    pub project: Result<String, Failure>,
    pub now: String,
}

pub struct Incoming {
    pub table: Table,
    /// The values in the order of the table's columns.
    pub values: Vec<Value>,
    /// When the record was written, if the input says so.
    pub dated: Option<Timestamp>,
    /// A bit for each column that the input gave.
    given: u32,
}

pub fn invalid(field: &str, problem: &str) -> Failure {
    Kind::InvalidInput.because(format!("the field {} {problem}", quoted(field))).field(field)
}

pub fn read(members: &Members<'_>, table: Table, defaults: &Defaults<'_>) -> Result<Incoming, Failure> {
    let verbatim = members.get("salt").is_some_and(|salt| salt != "null");
    let time_in = |name| Timestamp::read(members.get(name)?.trim_matches('"'));
    let dated = [table.recorded(), "recorded_from", "recorded_at", "created_at"].into_iter().find_map(time_in);

    let mut record = Incoming { table, values: vec![Value::Null; table.columns().len()], dated, given: 0 };
    record.take_members(members, verbatim)?;
    if record.values[PROJECT] == Value::Null {
        record.values[PROJECT] = Value::Text(defaults.project.clone()?);
    }
    record.check(verbatim)?;
    if record.values[ID] == Value::Null {
        let content = lines::line(table, record.values.iter().map(ValueRef::from));
        record.values[ID] = Value::Text(defaults.key.derived_id(&content));
    }
    record.fill_in(verbatim, &defaults.now);
    Ok(record)
}

impl Incoming {
    pub fn gave(&self, position: usize) -> bool {
        self.given & 1 << position != 0
    }

    pub fn text(&self, position: usize) -> Cow<'_, str> {
        match &self.values[position] {
            Value::Text(text) => text.into(),
            Value::Blob(bytes) => String::from_utf8_lossy(bytes),
            _ => "".into(),
        }
    }

    fn take_members(&mut self, members: &Members<'_>, verbatim: bool) -> Result<(), Failure> {
        let mut unknown = Vec::new();
        for (name, source) in &members.list {
            let Some(position) = self.table.position(name) else {
                // If it went into `extra`, a misspelt project or status would pass unnoticed.
                if let Some(column) =
                    self.table.columns().iter().find(|column| column.name.eq_ignore_ascii_case(name.trim()))
                {
                    return Err(invalid(name, &format!("must be spelt {}", quoted(column.name))));
                }
                unknown.push((&**name, *source));
                continue;
            };
            if self.gave(position) {
                return Err(invalid(name, "is given twice"));
            }
            self.given |= 1 << position;
            self.values[position] = fields::read(&self.table.columns()[position], source, verbatim)
                .map_err(|problem| invalid(name, &problem))?;
        }
        if !unknown.is_empty() {
            let extra = self.values.len() - 1;
            self.values[extra] = Value::Text(merge(members.get("extra"), &unknown));
            self.given |= 1 << extra;
        }
        Ok(())
    }

    fn check(&self, verbatim: bool) -> Result<(), Failure> {
        let columns = self.table.columns();
        if let Some((column, _)) = columns
            .iter()
            .zip(&self.values)
            .skip(ID + 1)
            .find(|(column, value)| column.required && **value == Value::Null)
        {
            return Err(invalid(column.name, "is missing"));
        }
        for position in [PROJECT, SUBJECT] {
            let id = self.text(position);
            if unpadded(&id).is_empty() || id.chars().count() > MAX_ID_LENGTH {
                return Err(invalid(
                    columns[position].name,
                    &format!("must have 1 to {MAX_ID_LENGTH} characters, not all blank"),
                ));
            }
        }
        let id = self.text(ID);
        if !verbatim && self.values[ID] != Value::Null && (id.len() != 36 || uuid::Uuid::try_parse(&id).is_err()) {
            return Err(invalid("id", "is not a UUID").hint("leave the id out to have one derived from the record"));
        }
        if self.table == Table::Facts
            && self.field("status").is_some_and(|status| status.parse::<FactStatus>().is_err())
        {
            return Err(invalid(
                "status",
                &format!(
                    "must be one of {}",
                    Vec::from_iter(FactStatus::VARIANTS.iter().map(FactStatus::to_string)).join(", ")
                ),
            ));
        }
        Ok(())
    }

    fn field(&self, name: &str) -> Option<Cow<'_, str>> {
        self.table
            .position(name)
            .filter(|&position| self.values[position] != Value::Null)
            .map(|position| self.text(position))
    }

    /// Fills in the defaults that the schema would give an application's `INSERT`.
    fn fill_in(&mut self, verbatim: bool, now: &str) {
        if self.table == Table::Facts {
            self.default_to("status", FactStatus::Active.into());
        }
        if verbatim {
            return;
        }
        self.default_to(self.table.recorded(), now);
        self.default_to("status", "open");
        // Retention needs a time to count from. The fact has had this status since now at the latest.
        if matches!(self.field("status").as_deref(), Some("disabled" | "superseded"))
            && self.field("recorded_to").is_none()
        {
            self.default_to("status_changed_at", now);
        }
    }

    fn default_to(&mut self, name: &str, text: &str) {
        if let Some(position) = self.table.position(name).filter(|&position| self.values[position] == Value::Null) {
            self.values[position] = Value::Text(text.to_owned());
            self.given &= !(1 << position);
        }
    }
}

/// Returns a JSON object with the members of `extra`, if it was given, and the members that have no column.
fn merge(extra: Option<&str>, unknown: &[(&str, &str)]) -> String {
    let given = extra.filter(|extra| *extra != "null");
    let listed =
        given.map(|extra| Members::read(extra).map_or_else(|_| vec![("extra".into(), extra)], |members| members.list));
    let mut object = String::new();
    for (name, value) in listed.iter().flatten().map(|(name, value)| (&**name, *value)).chain(unknown.iter().copied()) {
        object.push(if object.is_empty() { '{' } else { ',' });
        json::push_string(&mut object, name);
        object.push(':');
        json::push_compact(&mut object, value);
    }
    object + "}"
}
