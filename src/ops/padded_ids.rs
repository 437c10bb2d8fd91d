//! Keeps the trimming of a list's ids from turning one subject into another.

use anyhow::{Result, bail};

use crate::base::error::Kind;
use crate::base::text::quoted;
use crate::erasure::lookup::{Holdings, Within};
use crate::ledger::{Ledger, projects};
use crate::subjects::id_list::ListedId;

/// Refuses a list in which an id, with the padding that was taken off it, is a subject that has data.
pub fn refuse_stored(ledger: &Ledger, within: Within<'_>, ids: &[ListedId]) -> Result<()> {
    if ids.iter().all(|listed| listed.padded.is_empty()) {
        return Ok(());
    }
    let projects = match within {
        Within::One(project) => [projects::known(&ledger.db, project)?].into(),
        Within::All => projects::all(&ledger.db)?,
    };
    for project in projects {
        let holdings = Holdings::open(ledger, &project)?;
        for listed in ids {
            for padded in &listed.padded {
                if holdings.has(padded)? {
                    let (padded, trimmed) = (quoted(padded), quoted(&listed.id));
                    bail!(
                        Kind::AmbiguousSubject
                            .because(format!("the list's {padded} would be read as {trimmed}, but is itself a subject"))
                            .hint("put it in quotes and pass --exact, or take its padding out of the list")
                    );
                }
            }
        }
    }
    Ok(())
}
