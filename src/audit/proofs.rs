//! Issues the proof of a deletion.

use anyhow::{Result, bail};
use rusqlite::Connection;

use super::log;
use crate::base::error::{Failure, Kind};
use crate::base::text::quoted;
use crate::ledger::{self, receipts, requests, rotations};
use crate::proof::document::Proof;
use crate::proof::entry::RequestKind;
use crate::proof::receipt::{ScrubState, Status};

/// `id` is the id of a request or a receipt, or a unique prefix of either.
pub fn issue(db: &Connection, id: &str) -> Result<Proof> {
    let _snapshot = db.is_autocommit().then(|| db.unchecked_transaction()).transpose()?;
    let stored = receipts::get(db, &forget_id(db, id)?)?;
    let receipt = &stored.receipt;
    if receipt.status == Status::Unfinished {
        bail!(unavailable("the erasure has not passed through every store").hint("run it again to finish it"));
    }
    let Some(root) = receipt.proof_hash else { bail!(unavailable("a disable deletes nothing")) };
    if stored.scrub == ScrubState::Pending {
        bail!(unavailable("the deletion's scrub is pending").hint("run `forgetctl scrub`"));
    }
    let (Some(index), Some(scrub_index)) = (stored.log_index, stored.scrub_index) else {
        bail!(unavailable("the deletion was logged under an earlier key"));
    };
    let leaves = receipts::leaves(db, root)?;
    if leaves.is_empty() {
        bail!(
            unavailable("its leaves were lost when a backup was restored")
                .hint("a proof issued before the restore still verifies")
        );
    }
    let proof = Proof::assemble(log::included(db, index)?, log::included(db, scrub_index)?, leaves)?;
    let proof = Proof { key_rotations: rotations::list(db)?, ..proof };
    Ok(proof.verify(&ledger::verifier_key(db)?)?.0)
}

fn forget_id(db: &Connection, id: &str) -> Result<String> {
    match (requests::find(db, id)?, receipts::complete_id(db, id)?) {
        (None, Some(forget_id)) => Ok(forget_id),
        (Some(request), None) if request.state.kind == RequestKind::Access => {
            bail!(
                unavailable("an access request erases nothing").hint("`forgetctl request show` has its package's hash")
            )
        }
        (Some(request), None) => {
            let status = request.state.status;
            Ok(request.state.forget_id.ok_or_else(|| unavailable(&format!("the request is {status}")))?)
        }
        (Some(_), Some(_)) => {
            bail!(
                Kind::InvalidInput
                    .because(format!("a request and a receipt begin with {}", quoted(id)))
                    .hint("give more of the id")
            )
        }
        (None, None) => bail!(
            Kind::RequestNotFound
                .because(format!("there is no request or receipt {}", quoted(id)))
                .hint("see `forgetctl request list` and `forgetctl receipt list`")
        ),
    }
}

fn unavailable(why: &str) -> Failure {
    Kind::ProofUnavailable.because(format!("there is no proof: {why}"))
}
