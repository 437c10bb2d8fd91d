//! Reads receipts back from the ledger a page at a time, so that a call keeps little of each in memory.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::Connection;

use super::open::OpenReceipt;
use super::view::{Call, ReceiptView};
use crate::ledger::receipts;

/// A page of receipts ends once they name this many targets.
const TARGETS_PER_PAGE: usize = 2_000;

pub struct Issued {
    forget_id: Box<str>,
    line: Option<u64>,
    call: Call,
}

impl Issued {
    pub fn of(open: &OpenReceipt) -> Self {
        let mut call = Call::of(open);
        // A policy or a replay has many ids, and only a dry run shows them.
        if !open.order.is_from_person() {
            call.ids = Vec::new();
        }
        Self { forget_id: open.forget_id().into(), line: open.order.line, call }
    }

    /// Takes over what the pass through the stores has found for these receipts.
    pub fn update(issued: &mut [Self], receipts: &[OpenReceipt]) {
        let by_id = HashMap::<_, _>::from_iter(receipts.iter().map(|open| (open.forget_id(), open)));
        for issued in issued {
            if let Some(open) = by_id.get(&*issued.forget_id) {
                *issued = Self::of(open);
            }
        }
    }

    pub fn line(&self) -> Option<u64> {
        self.line
    }
}

/// Returns the first page of receipts. They are read back from the ledger, so that what is shown is what was stored.
pub fn first_page(db: &Connection, issued: &[Issued]) -> Result<Vec<ReceiptView>> {
    let mut page = Vec::new();
    let mut targets = 0;
    for Issued { forget_id, line, call } in issued {
        let view = ReceiptView::made_by(db, receipts::get(db, forget_id)?, call.clone(), *line)?;
        targets += view.receipt.detail.target_ids.len();
        page.push(view);
        if targets >= TARGETS_PER_PAGE {
            break;
        }
    }
    Ok(page)
}
