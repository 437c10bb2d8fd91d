//! Finds the records in a file: on their own, in an array, or in the reply of Haki or mem0.

use std::path::Path;

use anyhow::{Result, bail};

use super::members::Members;
use super::splitter::{Extent, Splitter};
use crate::base::error::{Failure, Kind};
use crate::base::input::{self, ENCODING_HINT};
use crate::base::text::quoted;
use crate::ledger::tables::Table;

/// What the place of a record says about it.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Alone,
    Haki(Table),
    Mem0,
}

/// The members of a reply that hold its records.
const LISTS: [(&str, Source); 4] = [
    ("facts", Source::Haki(Table::Facts)),
    ("events", Source::Haki(Table::Events)),
    ("conflicts", Source::Haki(Table::ConflictSets)),
    ("results", Source::Mem0),
];

pub fn each_record(path: &Path, visit: impl FnMut(Members<'_>, Source) -> Result<()>) -> Result<()> {
    let mut reader = Reader { input: Splitter::new(input::open(path)?), records: 0, visit };
    reader.read_file().map_err(|error| {
        error.context(format!("{}, line {} (record {})", input::name(path), reader.input.line, reader.records + 1))
    })
}

struct Reader<Visit> {
    input: Splitter,
    records: u64,
    visit: Visit,
}

impl<Visit: FnMut(Members<'_>, Source) -> Result<()>> Reader<Visit> {
    fn read_file(&mut self) -> Result<()> {
        while let Some(byte) = self.input.peek()? {
            match byte {
                b'[' => self.read_array(Source::Alone)?,
                b'{' => self.read_object()?,
                _ => bail!(self.unexpected("a JSON object or array")?),
            }
        }
        Ok(())
    }

    fn read_object(&mut self) -> Result<()> {
        let extent = self.input.measure()?;
        match self.input.value(extent).and_then(|json| Ok(Members::read(json)?)) {
            Ok(members) if !is_reply(&members) => {
                let length = members.bytes;
                (self.visit)(members, Source::Alone)?;
                self.passed_record(length);
                Ok(())
            }
            Err(error) if matches!(extent, Extent::Length(_)) => Err(error),
            // A reply may be of any size, so it is read member by member.
            whole => match (whole.err(), self.read_reply()?) {
                (Some(error), false) => Err(error),
                _ => Ok(()),
            },
        }
    }

    /// Returns false as soon as the object turns out to be no reply.
    fn read_reply(&mut self) -> Result<bool> {
        self.input.consume(1);
        let mut has_records = false;
        loop {
            let name: String = serde_json::from_str(&self.take_value()?).unwrap_or_default();
            if is_record_mark(&name) || !self.input.take_if(b':')? {
                return Ok(false);
            }
            let list = LISTS.iter().find(|(list, _)| *list == name);
            match (list, self.input.peek()?) {
                (Some(&(_, source)), Some(b'[')) => {
                    self.read_array(source)?;
                    has_records = true;
                }
                // Passing over a list would drop its records without a word.
                (None, Some(b'[')) => {
                    if self.take_value()?.contains('{') {
                        bail!(
                            Kind::InvalidInput
                                .because(format!("the list {} holds no kind of record that is known", quoted(&name)))
                                .field(name)
                        );
                    }
                }
                _ => drop(self.take_value()?),
            }
            if self.at_end(b'}')? {
                return Ok(has_records);
            }
        }
    }

    fn read_array(&mut self, source: Source) -> Result<()> {
        self.input.consume(1);
        let mut done = self.input.take_if(b']')?;
        while !done {
            if self.input.peek()? != Some(b'{') {
                bail!(self.unexpected("a record, which is a JSON object")?);
            }
            let extent = self.input.measure()?;
            let members = Members::read(self.input.value(extent)?)?;
            let length = members.bytes;
            (self.visit)(members, source)?;
            self.passed_record(length);
            done = self.at_end(b']')?;
        }
        Ok(())
    }

    fn passed_record(&mut self, length: usize) {
        self.input.consume(length);
        self.records += 1;
    }

    fn take_value(&mut self) -> Result<String> {
        let extent = self.input.measure()?;
        let value = self.input.value(extent)?.to_owned();
        self.input.consume(value.len());
        Ok(value)
    }

    /// Takes the comma or the bracket that must follow a value.
    fn at_end(&mut self, closing: u8) -> Result<bool> {
        if self.input.take_if(b',')? {
            return Ok(false);
        }
        if !self.input.take_if(closing)? {
            bail!(self.unexpected(&format!("a comma or {}", char::from(closing)))?);
        }
        Ok(true)
    }

    fn unexpected(&mut self, wanted: &str) -> Result<Failure> {
        let (found, hint) = match self.input.peek()? {
            None => ("the end of the file".to_owned(), "the file may be cut off"),
            Some(byte) if byte.is_ascii_graphic() => (
                quoted(&char::from(byte).to_string()),
                "import reads JSON and JSON Lines, with no titles, comments or CSV",
            ),
            Some(byte) => (format!("the byte {byte:#04x}"), ENCODING_HINT),
        };
        Ok(Kind::InvalidInput.because(format!("expected {wanted}, and found {found}")).hint(hint))
    }
}

fn is_record_mark(name: &str) -> bool {
    matches!(name, "type" | "id" | "trace_id")
}

fn is_reply(members: &Members<'_>) -> bool {
    !members.list.iter().any(|(name, _)| is_record_mark(name))
        && LISTS.iter().any(|(name, _)| members.get(name).is_some_and(|value| value.starts_with('[')))
}
