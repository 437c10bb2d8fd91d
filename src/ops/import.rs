//! Records into the ledger.

use crate::audit::Writer;
use crate::import::{self, Imported};
use crate::proof::entry::Event;
use anyhow::Result;
use std::path::PathBuf;

pub fn import(writer: &Writer, paths: &[PathBuf], project: Option<&str>) -> Result<Imported> {
    writer.commit(|change| {
        let counts = import::import(change.db, change.key, paths, project, change.now)?;
        if counts.imported > 0 {
            change.record(Event::Import { imported: counts.imported })?;
        }
        Ok(counts)
    })
}
