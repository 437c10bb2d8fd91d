//! Reads all that one project holds on one person.

use anyhow::{Context, Result};
use strum::VariantArray;

use crate::ledger::tables::Table;
use crate::ledger::{Ledger, attachments};
use crate::ops::export::each_record;
use crate::proof::package::{Contents, Source};
use crate::readable::{self, value::Value};
use crate::stores::{Gaps, Selector, Share, Store, count_by_table};

/// In KiB. Each record is read once, so the ledger's large cache would only take memory.
const CACHE_SIZE: i64 = 2_000;

pub struct Holdings<'a> {
    pub ledger: &'a Ledger,
    pub project: &'a str,
    /// The person's ids.
    pub subjects: &'a [&'a str],
}

pub struct Record<'a> {
    /// `None` for the ledger.
    pub store: Option<&'a str>,
    pub table: &'a str,
    pub columns: Value,
}

impl Holdings<'_> {
    /// Fails if any store cannot be read.
    pub fn each(&self, mut visit: impl FnMut(Record<'_>) -> Result<()>) -> Result<Contents> {
        self.ledger.db.pragma_update(None, "cache_size", -CACHE_SIZE)?;
        let _snapshot = self.ledger.snapshot()?;
        let mut sources = vec![self.in_ledger(&mut visit)?];
        for attachment in attachments::list(&self.ledger.db, Some(self.project))? {
            let source = Store::open(self.ledger, &attachment).and_then(|store| self.in_store(&store, &mut visit));
            sources.push(source.with_context(|| format!("the store {}", attachment.name))?);
        }
        Ok(Contents::of(sources))
    }

    fn in_ledger(&self, visit: &mut impl FnMut(Record<'_>) -> Result<()>) -> Result<Source> {
        let mut source = Source { uncovered: self.ledger.foreign_tables()?, ..Source::default() };
        for &table in Table::VARIANTS {
            for subject in self.subjects {
                each_record(self.ledger, table, Some(self.project), Some(subject), |record| {
                    let mut columns = readable::decode(&record.line());
                    // These two belong to the export's line, and say nothing of the person.
                    _ = (columns.take("type"), columns.take("salt"));
                    *source.rows.entry(table.to_string()).or_default() += 1;
                    visit(Record { store: None, table: table.into(), columns })
                })?;
            }
        }
        Ok(source)
    }

    fn in_store(&self, store: &Store, visit: &mut impl FnMut(Record<'_>) -> Result<()>) -> Result<Source> {
        let (reader, name) = (&*store.reader, &*store.name);
        let Share { taken: own, shared, .. } = store.share_of(self.subjects)?;
        let selector = Selector::Subject(self.subjects.first().copied().unwrap_or_default());
        let Gaps { uncovered, rows_without_subject, out_of_reach, .. } = reader.gaps(name, selector, &own)?;
        let mut source = Source {
            store: Some(name.to_owned()),
            rows: count_by_table(reader, name, &own),
            rows_shared: count_by_table(reader, name, &shared),
            rows_without_subject,
            uncovered,
            out_of_reach,
            ..Source::default()
        };
        store.each_shown(&own, |row| {
            if !row.withheld.is_empty() {
                source.columns_withheld.entry(row.table.to_owned()).or_default().extend(row.withheld);
            }
            visit(Record { store: Some(name), table: row.table, columns: row.columns })
        })?;
        Ok(source)
    }
}
