//! Undoes a disable.

use anyhow::{Result, bail};
use rusqlite::{Connection, params};

use crate::base::error::Kind;
use crate::base::text::quoted;
use crate::base::time::Timestamp;
use crate::erasure::targets::refusals::fact_not_found;
use crate::ledger::records::RecordReader;
use crate::ledger::tables::{FactStatus, Table};
use crate::proof::receipt::Scope;
use crate::sqlite_file::{Query, readable};

/// Restores the previous status of disabled facts, and returns how many changed. For a subject,
/// facts that were disabled individually stay disabled.
pub fn enable(db: &Connection, project: &str, scope: Scope, id: &str, at: Timestamp) -> Result<u64> {
    let mut facts = RecordReader::new(db, Table::Facts)?;
    let rowids =
        if scope == Scope::Subject { facts.of_subject(project, id)? } else { Vec::from_iter(facts.find(project, id)?) };
    let mut enabled = 0;
    for rowid in rowids {
        if scope == Scope::Fact
            || facts.with(rowid, |fact| Ok(readable(fact.field("disabled_by"))))? == scope.to_string()
        {
            let sql = "UPDATE facts SET status_changed_at = ?2,
                           status = iif(previous_status IN ('candidate', 'disputed'), previous_status, 'active')
                       WHERE rowid = ?1 AND status = 'disabled'";
            enabled += db.run(sql, params![rowid, at])? as u64;
        }
    }
    Ok(enabled)
}

pub fn require_enablable(db: &Connection, project: &str, fact: &str) -> Result<()> {
    let mut facts = RecordReader::new(db, Table::Facts)?;
    let rowid = facts.find(project, fact)?.ok_or_else(|| fact_not_found(fact))?;
    if let Some(status @ (FactStatus::Superseded | FactStatus::Deleted)) =
        facts.with(rowid, |fact| Ok(fact.status()))?
    {
        bail!(
            Kind::IllegalStatusTransition
                .because(format!("the fact {} is {status}, so it cannot be enabled", quoted(fact)))
        );
    }
    Ok(())
}
