//! Shows all the receipts of a command. They may not fit in memory, so they are read a page at a
//! time.

use std::collections::HashSet;

use anyhow::Result;
use rusqlite::Connection;
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};

use super::globals::Context;
use super::{output, receipts, verdict};
use crate::erasure::receipt::view::ReceiptView;
use crate::erasure::{Outcome, Skipped};

#[derive(Clone, Copy)]
pub struct Receipts<'a> {
    pub db: &'a Connection,
    pub outcome: &'a Outcome,
}

#[derive(Serialize)]
struct Document<'a, ExtraFields> {
    receipts: Receipts<'a>,
    count: usize,
    #[serde(flatten)]
    extra_fields: ExtraFields,
}

impl Receipts<'_> {
    pub fn each(self, mut visit: impl FnMut(&ReceiptView)) -> Result<()> {
        self.outcome.each_page(self.db, |page| {
            page.iter().for_each(&mut visit);
            Ok(())
        })
    }

    pub fn warnings(self) -> Result<Vec<String>> {
        let mut seen = HashSet::new();
        let mut warnings = Vec::from_iter(self.outcome.skipped_held.iter().map(Skipped::warning));
        self.each(|view| warnings.extend(view.warnings().into_iter().filter(|warning| seen.insert(warning.clone()))))?;
        Ok(warnings)
    }

    /// Prints the receipts. With `--json`, the fields of `extra_fields` are added to the document.
    /// Without it, `heading` is printed first.
    pub fn show(
        self,
        context: &Context,
        extra_fields: impl Serialize,
        heading: &str,
        warnings: &[String],
    ) -> Result<()> {
        if context.json {
            return context.show(
                &Document { receipts: self, count: self.outcome.count(), extra_fields },
                warnings,
                String::new,
            );
        }
        let printed = output::print(heading).and_then(|()| self.print());
        output::warn(warnings);
        printed
    }

    fn print(self) -> Result<()> {
        let mut verdict = verdict::Verdict::before_receipts(self.outcome);
        if self.outcome.receipts.len() == self.outcome.count() {
            return output::print(&receipts::render_under(verdict, &self.outcome.receipts));
        }
        self.each(|view| verdict.add(view))?;
        output::print(&verdict.to_text())?;
        self.outcome.each_page(self.db, |page| output::print(&format!("\n{}", receipts::table(page))))
    }
}

impl Serialize for Receipts<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut list = serializer.serialize_seq(Some(self.outcome.count()))?;
        let mut written = Ok(());
        let read = self.each(|view| {
            if written.is_ok() {
                written = list.serialize_element(view);
            }
        });
        written.and(read.map_err(Error::custom)).and_then(|()| list.end())
    }
}
