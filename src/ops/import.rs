//! Imports records into the ledger, and logs the import.

use std::path::PathBuf;

use anyhow::Result;

use crate::audit::Writer;
use crate::import::{self, Imported};
use crate::proof::entry::Event;

pub fn import(writer: &Writer, paths: &[PathBuf], project: Option<&str>) -> Result<Imported> {
    writer.ledger.enlarge_cache()?;
    writer.commit(|change| {
        let counts = import::import(change.db, change.key, paths, project, change.now)?;
        if counts.imported > 0 {
            change.record(Event::Import { imported: counts.imported })?;
        }
        Ok(counts)
    })
}
