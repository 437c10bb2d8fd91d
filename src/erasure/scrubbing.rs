//! Scrubs the ledger and its stores, and only then marks receipts complete.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Serialize;

use crate::audit::{Change, Writer};
use crate::base::error::{Failure, Kind};
use crate::ledger::attachments::{self, OwedScrub};
use crate::ledger::receipts;
use crate::proof::entry::{Event, Scrub};
use crate::sqlite::scrub::{self, Method, Report};

#[derive(Serialize)]
pub struct Scrubbed {
    #[serde(flatten)]
    pub report: Report,
    pub receipts_completed: u64,
    pub stores: Vec<StoreScrub>,
}

#[derive(Serialize)]
pub struct StoreScrub {
    pub name: String,
    pub method: Option<Method>,
    /// Why it is still pending.
    pub error: Option<String>,
}

/// Commits `change` and scrubs. The outer error means that nothing was committed; the inner one,
/// that the change stands and its scrub is pending.
///
/// The sweep runs before the commit, so that pages which a delete has just touched are written once.
pub fn commit_and_scrub(change: Change<'_>, method: Method, also: &[String]) -> Result<Result<Scrubbed>> {
    let (writer, through) = (change.writer, change.log_size());
    let cleaned = match scrub::clean(change.db, method) {
        // After a full disk or a failed write, SQLite has rolled the whole transaction back.
        Err(error) if change.db.is_autocommit() => return Err(error),
        cleaned => cleaned.with_context(|| format!("cannot scrub {}", writer.ledger.path.display())),
    };
    change.commit()?;
    Ok(cleaned.and_then(|swept| finish(writer, swept, through, method, also)))
}

/// `also` names stores to scrub though they owe nothing.
fn finish(writer: &Writer, swept: Option<Report>, through: u64, method: Method, also: &[String]) -> Result<Scrubbed> {
    let ledger = &writer.ledger;
    let mut owed = attachments::owed_scrubs(ledger)?;
    for name in also.iter().filter(|name| !owed.iter().any(|owed| owed.store == **name)).collect::<Vec<_>>() {
        owed.push(OwedScrub::of_nothing(ledger, attachments::get(&ledger.db, name)?));
    }
    let stores: Vec<_> = owed.iter().map(|owed| scrub_store(writer, owed, method)).collect();
    let report = swept.map_or_else(|| scrub::rewrite(&ledger.db), Ok)?;
    scrub::settle(&ledger.db, &ledger.path, ledger.wait)?;

    let mut change = writer.resume()?;
    let done = || owed.iter().zip(&stores).filter(|(_, scrubbed)| scrubbed.error.is_none()).map(|(owed, _)| owed);
    done().try_for_each(|owed| attachments::pay_scrub(change.db, owed))?;
    let except = attachments::erasures_owed_a_scrub(change.db)?;
    let entry = Scrub {
        through,
        except,
        method: report.method.to_string(),
        stores: done().map(|owed| owed.store.clone()).collect(),
    };
    let finished = receipts::finished_by(change.db, &entry)?;
    if !finished.is_empty() {
        let index = change.record(Event::Scrub(entry))?;
        finished.iter().try_for_each(|id| receipts::mark_scrubbed(change.db, id, index, &report.method.to_string()))?;
    }
    change.commit()?;
    Ok(Scrubbed { report, receipts_completed: finished.len() as u64, stores })
}

fn scrub_store(writer: &Writer, owed: &OwedScrub, method: Method) -> StoreScrub {
    let attempt = || -> Result<Option<Method>> {
        let unbound = || {
            Kind::LedgerMoved
                .because("it is not attached to this copy of the ledger")
                .hint("attach it with `forgetctl store add`")
        };
        let path = Path::new(owed.path.as_ref().ok_or_else(unbound)?);
        // A missing file may only be unmounted. Once its store is removed too, it is taken as gone.
        if !path.try_exists()? && attachments::find(&writer.ledger.db, &owed.store)?.is_none() {
            return Ok(None);
        }
        Ok(Some(scrub::scrub_file(path, method, writer.ledger.wait, &BTreeSet::new())?.method))
    };
    let (method, error) = match attempt().map_err(|error| Failure::of(&error)) {
        Ok(method) => (method, None),
        Err(Failure { message, hint: Some(hint), kind: Kind::ScrubPending | Kind::LedgerMoved, .. }) => {
            (None, Some(format!("{message} ({hint})")))
        }
        Err(failure) => (None, Some(failure.message)),
    };
    StoreScrub { name: owed.store.clone(), method, error }
}

impl Scrubbed {
    pub fn failure(&self) -> Option<Failure> {
        let lines: Vec<_> = self
            .stores
            .iter()
            .filter_map(|store| Some(format!("the store {} is not scrubbed: {}", store.name, store.error.as_ref()?)))
            .collect();
        (!lines.is_empty()).then(|| pending(lines.join("\n")))
    }
}

pub fn pending(why: String) -> Failure {
    Kind::ScrubPending.because(why).hint("run `forgetctl scrub` once that has changed")
}
