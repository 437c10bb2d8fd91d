//! Says which live rows hold a text. The rows are fetched and searched here, so that the text reaches no server's log.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::catalog::{Column, Kind, Relation};
use super::database::PostgresDatabase;
use crate::base::sql::identifier;
use crate::base::text::quoted;
use crate::scan::{Finding, Place, Scan};
use crate::stores::api::StoreConfig;
use crate::stores::sql::{Base, Inspector};

impl PostgresDatabase {
    pub fn scan(&self, store: &StoreConfig, scan: &mut Scan) -> Result<()> {
        let map = self.maps.get(&store.name)?;
        for table in self.tables_in_scope(map) {
            let name = self.display_name(map, table);
            let outcome =
                self.guarded(map, || self.scan_table(self.relation(table), &store.location.address, name, scan));
            scan.note_failure(
                Path::new(&store.location.address),
                outcome.with_context(|| format!("table {}", quoted(name))),
            );
        }
        Ok(())
    }

    fn scan_table(&self, table: &Relation, url: &str, name: &str, scan: &mut Scan) -> Result<()> {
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
