//! Finds the records in a file: on their own, in an array, or in the reply of Haki or mem0.

use std::path::Path;

use anyhow::{Result, anyhow, bail};
use serde::de::IgnoredAny;

use super::gaps::Gaps;
use super::members::Members;
use super::splitter::Splitter;
use crate::base::error::{Failure, Kind};
use crate::base::input::{self, ENCODING_HINT};
use crate::base::text::quoted;
use crate::ledger::tables::Table;

/// Where a record was found, which may tell what kind of record it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Alone,
    Haki(Table),
    Mem0,
}

/// What a list in a reply holds.
#[derive(Clone, Copy)]
enum List {
    Records(Source),
    /// The edges of mem0's graph, which name no subject.
    Relations,
}

impl List {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "facts" => Self::Records(Source::Haki(Table::Facts)),
            "events" => Self::Records(Source::Haki(Table::Events)),
            "conflicts" => Self::Records(Source::Haki(Table::ConflictSets)),
            "traces" => Self::Records(Source::Haki(Table::ContextTraces)),
            "results" | "memories" => Self::Records(Source::Mem0),
            "relations" | "entities" => Self::Relations,
            _ => return None,
        })
    }
}

pub fn each_record(path: &Path, gaps: &mut Gaps, visit: impl FnMut(Members<'_>, Source) -> Result<()>) -> Result<()> {
    let mut reader = DocumentReader { input: Splitter::new(input::open(path)?), records: 0, gaps, visit };
    reader.read_file().map_err(|error| {
        error.context(format!("{}, line {} (record {})", input::name(path), reader.input.line, reader.records + 1))
    })
}

struct DocumentReader<'a, Visit> {
    input: Splitter,
    records: u64,
    gaps: &'a mut Gaps,
    visit: Visit,
}

impl<Visit: FnMut(Members<'_>, Source) -> Result<()>> DocumentReader<'_, Visit> {
    fn read_file(&mut self) -> Result<()> {
        while let Some(byte) = self.input.peek()? {
            match byte {
                b'[' => _ = self.read_array(Self::read_record_or_reply)?,
                b'{' => self.read_record_or_reply()?,
                _ => bail!(self.unexpected("a JSON object or array")?),
            }
        }
        Ok(())
    }

    fn read_record_or_reply(&mut self) -> Result<()> {
        let as_a_record = match self.input.value().and_then(|json| Ok(Members::read(json)?)) {
            Ok(members) if is_reply(&members) => anyhow!(Kind::InvalidInput.because("the reply cannot be read")),
            Ok(members) => {
                let length = members.bytes;
                (self.visit)(members, Source::Alone)?;
                self.consume_record(length);
                return Ok(());
            }
            Err(error) => error,
        };
        // The size limits of a record do not apply to a reply, which is read member by member.
        let first_line = self.input.line;
        if self.read_reply(false)? {
            return Ok(());
        }
        self.input.line = first_line;
        Err(as_a_record)
    }

    /// Reads an API reply that holds lists of records. Returns false as soon as the object turns out not to be one.
    fn read_reply(&mut self, is_nested: bool) -> Result<bool> {
        self.input.consume(1);
        let records_before = self.records;
        let mut has_records = false;
        let mut total = None;
        let mut is_last = true;
        loop {
            let Some(name) = self.take_name()?.filter(|name| !marks_a_record(name)) else { return Ok(false) };
            match (List::named(&name), self.input.peek()?) {
                (Some(List::Records(source)), Some(b'[')) => {
                    let length = self.read_array(|reader| reader.read_record(source))?;
                    self.gaps.note_list(source, length);
                    has_records = true;
                }
                // A page of mem0's platform may wrap a whole reply.
                (Some(List::Records(Source::Mem0)), Some(b'{')) if !is_nested => {
                    if !self.read_reply(true)? {
                        return Ok(false);
                    }
                    has_records = true;
                }
                (Some(List::Relations), Some(b'[')) => {
                    self.gaps.relations += serde_json::from_str::<Vec<IgnoredAny>>(&self.take_value()?)?.len() as u64;
                }
                _ => match (name.as_str(), self.take_value()?) {
                    ("count", count) => total = count.parse().ok(),
                    ("next", next) => is_last = next == "null",
                    // Skipping an unknown list would silently drop its records.
                    (_, value) if value.starts_with('[') && value.contains('{') => {
                        let problem = format!("the list {} holds no kind of record that is known", quoted(&name));
                        bail!(Kind::InvalidInput.because(problem).field(name));
                    }
                    _ => {}
                },
            }
            if self.at_end(b'}')? {
                break;
            }
        }
        if let Some(total) = total {
            self.gaps.note_page(total, self.records - records_before, is_last);
        }
        Ok(has_records)
    }

    /// Reads an array of objects, and returns its length.
    fn read_array(&mut self, mut read_object: impl FnMut(&mut Self) -> Result<()>) -> Result<u64> {
        self.input.consume(1);
        let mut length = 0;
        let mut done = self.input.take_if(b']')?;
        while !done {
            if self.input.peek()? != Some(b'{') {
                bail!(self.unexpected("a record, which is a JSON object")?);
            }
            read_object(self)?;
            length += 1;
            done = self.at_end(b']')?;
        }
        Ok(length)
    }

    fn read_record(&mut self, source: Source) -> Result<()> {
        let members = Members::read(self.input.value()?)?;
        let length = members.bytes;
        (self.visit)(members, source)?;
        self.consume_record(length);
        Ok(())
    }

    fn consume_record(&mut self, length: usize) {
        self.input.consume(length);
        self.records += 1;
    }

    fn take_value(&mut self) -> Result<String> {
        let value = self.input.value()?.to_owned();
        self.input.consume(value.len());
        Ok(value)
    }

    /// Takes a member's name and its colon, if they come next.
    fn take_name(&mut self) -> Result<Option<String>> {
        if self.input.peek()? != Some(b'"') {
            return Ok(None);
        }
        let name = serde_json::from_str(&self.take_value()?).ok();
        Ok(if self.input.take_if(b':')? { name } else { None })
    }

    /// Consumes the comma or the closing bracket that must follow a value. Returns true for the bracket.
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

/// Whether an object with a member of this name is a record, and not a reply.
fn marks_a_record(name: &str) -> bool {
    matches!(name, "type" | "id" | "trace_id")
}

fn is_reply(members: &Members<'_>) -> bool {
    let holds_records = |name: &str, value: &str| match List::named(name) {
        Some(List::Records(Source::Mem0)) => value.starts_with(['[', '{']) && members.get("memory").is_none(),
        Some(List::Records(_)) => value.starts_with('['),
        Some(List::Relations) | None => false,
    };
    !members.list.iter().any(|(name, _)| marks_a_record(name))
        && members.list.iter().any(|(name, value)| holds_records(name, value))
}
