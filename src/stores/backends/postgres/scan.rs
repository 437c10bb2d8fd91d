//! Says which live rows hold a text. They are searched here, so that the text reaches no server's log.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::catalog::{Column, Kind, Table};
use super::connection::identifier;
use super::session::Session;
use crate::base::text::quoted;
use crate::ledger::attachments::Attachment;
use crate::scan::{Finding, Place, Scan};

impl Session {
    pub(super) fn scan(&self, store: &Attachment, scan: &mut Scan) -> Result<()> {
        let map = self.map(&store.name)?;
        for table in self.in_scope(map) {
            let name = map.shown(&table.full_name);
            let outcome = self.guarded(map, || self.scan_table(table, &store.path, name, scan));
            scan.note_failure(Path::new(&store.path), outcome.with_context(|| format!("table {}", quoted(name))));
        }
        Ok(())
    }

    fn scan_table(&self, table: &Table, url: &str, name: &str, scan: &mut Scan) -> Result<()> {
        ensure!(table.kind != Kind::Foreign, "its rows are on another server");
        self.db.run("SET LOCAL statement_timeout = 0")?;
        let values = String::from_iter(table.columns.iter().map(|column| format!(", {}", as_bytes(column))));
        self.db.each(&format!("SELECT {}{values} FROM {} AS own", table.key_text("own"), table.only()), &[], |result| {
            for (column, at) in table.columns.iter().zip(1..) {
                if result.try_get::<usize, Option<&[u8]>>(at)?.is_some_and(|bytes| scan.is_in(bytes)) {
                    scan.findings.insert(Finding {
                        path: url.to_owned(),
                        place: Place::Row,
                        table: Some(name.to_owned()),
                        column: Some(column.name.clone()),
                        key: Some(result.try_get(0)?),
                        page: None,
                    });
                }
            }
            Ok(())
        })
    }
}

fn as_bytes(column: &Column) -> String {
    let value = format!("own.{}", identifier(&column.name));
    match &*column.type_name {
        "bytea" => format!("{value}::bytea"),
        "_bytea" => format!("(SELECT string_agg(part, ''::bytea) FROM unnest({value}) AS part)"),
        _ => format!("convert_to({value}::text, 'UTF8')"),
    }
}
