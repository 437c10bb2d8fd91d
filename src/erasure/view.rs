//! A receipt as it is shown: what was logged, and how its scrub stands now.

use anyhow::Result;
use rusqlite::Connection;
use serde::Serialize;

use super::plan::RecordId;
use crate::base::text::{counted, quoted_list};
use crate::base::time::Timestamp;
use crate::ledger::attachments;
use crate::ledger::receipts::Stored;
use crate::proof::receipt::{Mode, Receipt, Remaining, Scope, ScrubState, Status};

#[derive(Serialize)]
pub struct ReceiptView {
    #[serde(flatten)]
    pub receipt: Receipt,
    pub scrub: ScrubState,
    /// How the ledger was scrubbed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub records: Option<Vec<RecordId>>,
    /// The subjects that were named, for a plan. A receipt never has their ids.
    #[serde(skip)]
    pub subjects: Vec<String>,
    #[serde(skip)]
    pub last_activity: Option<Timestamp>,
    /// Whether any target had data.
    #[serde(skip)]
    pub matched: bool,
}

impl ReceiptView {
    pub fn of(db: &Connection, stored: Stored) -> Result<Self> {
        let Stored { mut receipt, scrub, scrub_method: method, .. } = stored;
        for store in &mut receipt.detail.stores {
            let is_pending = store.failed || attachments::owes_scrub(db, &receipt.forget_id, &store.name)?;
            store.scrub = Some(if is_pending { ScrubState::Pending } else { ScrubState::Complete });
        }
        Ok(Self {
            receipt,
            scrub,
            method,
            line: None,
            records: None,
            subjects: Vec::new(),
            last_activity: None,
            matched: true,
        })
    }

    pub fn into_dry_run(mut self) -> Self {
        (self.receipt.status, self.scrub) = (Status::DryRun, ScrubState::NotNeeded);
        self.receipt.detail.stores.iter_mut().for_each(|store| store.scrub = Some(ScrubState::NotNeeded));
        self
    }

    /// What the operator might take to be erased, and is not.
    pub fn warnings(&self) -> Vec<String> {
        let Receipt { detail, mode, scope, .. } = &self.receipt;
        let mut warnings = Vec::new();
        if !self.matched && *scope == Scope::Subject && self.line.is_none() {
            warnings.push("the subject has no data in this project".to_owned());
        }
        if detail.remaining.is_some_and(|remaining| remaining != Remaining::default()) && detail.policy.is_none() {
            warnings.push(
                "events, conflict sets or traces may still quote the fact; `forget fact --cascade` deletes them"
                    .to_owned(),
            );
        }
        if !detail.uncovered.is_empty() {
            warnings.push(format!("these tables hold rows and are not covered: {}", quoted_list(&detail.uncovered)));
        }
        for store in &detail.stores {
            if !store.uncovered.is_empty() {
                warnings.push(format!(
                    "the store {} has rows in tables that are not covered: {}",
                    store.name,
                    quoted_list(&store.uncovered)
                ));
            }
            if !store.rows_shared.is_empty() {
                let rows = counted(store.rows_shared.values().sum(), "row");
                warnings
                    .push(format!("the store {} keeps {rows} that the subject shares with someone else", store.name));
            }
        }
        if *mode == Mode::Disable && *scope == Scope::Subject && !detail.stores_not_reached.is_empty() {
            warnings.push(format!("disabling does not reach stores: {}", detail.stores_not_reached.join(", ")));
        }
        warnings
    }
}
