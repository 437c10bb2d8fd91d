//! Says which files and which records of a folder hold a text.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::folder::Folder;
use super::value::Value;
use crate::scan::{Finding, Place, Scan};

pub fn folder<F: Folder>(folder: &Path, wait: Duration, scan: &mut Scan) -> Result<()> {
    F::scan_files(folder, scan)?;
    // The files' own rows are not named as a request would name them, and may hold numbers in binary.
    F::open(folder, None, wait)?.each_record(&mut |record| {
        let id = (Value::from("id"), Value::from(&*record.id));
        for (key, value) in [&id].into_iter().chain(record.metadata.entries()) {
            if holds(scan, key) || holds(scan, value) {
                scan.findings.insert(Finding {
                    path: folder.display().to_string(),
                    place: Place::Row,
                    table: Some(record.row.table.to_string()),
                    column: key.as_id(),
                    key: Some(record.id.clone()),
                    page: None,
                });
            }
        }
        Ok(())
    })
}

fn holds(scan: &Scan, value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) => false,
        Value::Integer(_) | Value::Real(_) => scan.is_in(value.to_json().as_bytes()),
        Value::Text(text) | Value::Numeral(text) => scan.is_in(text.as_bytes()),
        Value::Bytes(bytes) => scan.is_in(bytes),
        Value::List(items) => items.iter().any(|item| holds(scan, item)),
        Value::Map(entries) => entries.iter().any(|(key, value)| holds(scan, key) || holds(scan, value)),
    }
}
