//! Searching a ledger, its audit log and its stores for a text.

use std::path::Path;

use anyhow::Result;

use crate::ledger::{Ledger, Location, attachments};
use crate::sqlite::scan::Scan;
use crate::stores::{self, Timeouts};

pub fn everything(location: &Location, project: Option<&str>, scan: &mut Scan) -> Result<()> {
    let ledger = Ledger::open_untouched(location)?;
    let (attached, timeouts) = (attachments::list(&ledger.db, project)?, Timeouts::of(&ledger));
    let attached: Vec<_> = attached.iter().map(|store| (store, store.require_bound(&ledger))).collect();
    drop(ledger);
    scan.database(&location.ledger);
    scan.plain_file(&location.audit_log);
    for (store, bound) in attached {
        match bound {
            Ok(()) => stores::scan(store, timeouts, scan),
            unbound => scan.note_failure(Path::new(&store.path), unbound),
        }
    }
    Ok(())
}
