//! Keeps the trimming of a list's ids from turning one subject into another.

use anyhow::{Result, bail};

use crate::base::error::Kind;
use crate::base::text::quoted;
use crate::ledger::{Ledger, projects};
use crate::subjects::id_list::ListedId;
use crate::subjects::placement::Within;
use crate::subjects::presence::Presence;

/// Refuses a list if one of its ids, as written before trimming, is itself a subject that has data.
pub fn refuse_stored(ledger: &Ledger, within: Within<'_>, ids: &[ListedId]) -> Result<()> {
    let all_padded: Vec<_> = ids.iter().flat_map(|listed| &listed.padded).map(String::as_str).collect();
    if all_padded.is_empty() {
        return Ok(());
    }
    let projects = match within {
        Within::One(project) => [projects::known(&ledger.db, project)?].into(),
        Within::All => projects::all(&ledger.db)?,
    };
    for project in projects {
        let with_data = Presence::open(ledger, &project)?.anywhere(&all_padded)?;
        for listed in ids {
            for padded in &listed.padded {
                if with_data.certain.contains(padded) {
                    let padded = quoted(padded);
                    let trimmed = quoted(&listed.id);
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
