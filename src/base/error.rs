//! Typed errors, and the one mapping from them to exit statuses.

use rusqlite::ErrorCode;
use serde::Serialize;

use super::names::named;

named!(Kind {
    Io = "io_error",
    NotALedger = "not_a_ledger",
    LedgerCorrupt = "ledger_corrupt",
    LedgerTooNew = "ledger_too_new",
    KeyMissing = "key_missing",
    KeyMismatch = "key_mismatch",
    Usage = "usage",
    InvalidForgetScope = "invalid_forget_scope",
    InvalidRequest = "invalid_request",
    InvalidInput = "invalid_input",
    ProjectRequired = "project_required",
    ConfirmationRequired = "confirmation_required",
    LedgerNotFound = "ledger_not_found",
    ProjectNotFound = "project_not_found",
    SubjectNotFound = "subject_not_found",
    FactNotFound = "fact_not_found",
    RequestNotFound = "request_not_found",
    ReceiptNotFound = "receipt_not_found",
    PolicyNotFound = "policy_not_found",
    StoreNotFound = "store_not_found",
    HoldNotFound = "hold_not_found",
    IllegalStatusTransition = "illegal_status_transition",
    RequestNotPending = "request_not_pending",
    ProofUnavailable = "proof_unavailable",
    AmbiguousSubject = "ambiguous_subject",
    LegalHold = "legal_hold",
    ApprovalRequired = "approval_required",
    ReplayRequired = "replay_required",
    LedgerMoved = "ledger_moved",
    Declined = "declined",
    VerificationFailed = "verification_failed",
    TextFound = "text_found",
    CheckFailed = "check_failed",
    ScrubPending = "scrub_pending",
    StoreFailed = "store_failed",
    AuditLogBehind = "audit_log_behind",
    LedgerBusy = "ledger_busy",
    Interrupted = "interrupted",
});

impl Kind {
    pub fn exit_status(self) -> u8 {
        use Kind::*;
        match self {
            Io | NotALedger | LedgerCorrupt | LedgerTooNew | KeyMissing | KeyMismatch => 1,
            Usage | InvalidForgetScope | InvalidRequest | InvalidInput | ProjectRequired | ConfirmationRequired => 2,
            LedgerNotFound | ProjectNotFound | SubjectNotFound | FactNotFound | RequestNotFound | ReceiptNotFound
            | PolicyNotFound | StoreNotFound | HoldNotFound => 3,
            IllegalStatusTransition
            | RequestNotPending
            | ProofUnavailable
            | AmbiguousSubject
            | LegalHold
            | ApprovalRequired
            | ReplayRequired
            | LedgerMoved
            | Declined => 4,
            VerificationFailed | TextFound | CheckFailed => 5,
            ScrubPending | StoreFailed | AuditLogBehind => 6,
            LedgerBusy => 7,
            Interrupted => 130,
        }
    }

    pub fn because(self, message: impl Into<String>) -> Failure {
        Failure { kind: self, message: message.into(), field: None, hint: None }
    }
}

#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    #[serde(rename = "type")]
    pub kind: Kind,
    pub message: String,
    pub field: Option<String>,
    pub hint: Option<String>,
}

impl Failure {
    pub fn field(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Gives any error a type, keeping the context that was added on its way up.
    pub fn of(error: &anyhow::Error) -> Self {
        let mut causes = Vec::new();
        for cause in error.chain() {
            causes.push(cause.to_string());
            let message = causes.join(": ");
            if let Some(failure) = cause.downcast_ref::<Self>() {
                return Self { message, ..failure.clone() };
            }
            if let Some(sqlite) = cause.downcast_ref::<rusqlite::Error>() {
                return Self::of_sqlite(sqlite, message);
            }
        }
        Kind::Io.because(causes.join(": "))
    }

    fn of_sqlite(error: &rusqlite::Error, message: String) -> Self {
        use ErrorCode::*;
        match error.sqlite_error_code() {
            Some(DatabaseBusy | DatabaseLocked | FileLockingProtocolFailed) => {
                Kind::LedgerBusy.because(message).hint("another program holds the lock; try again, or raise --wait")
            }
            Some(DiskFull | SystemIoFailure) => {
                Kind::Io.because(message).hint("check the disk's free space, then run the command again")
            }
            Some(ReadOnly | CannotOpen | PermissionDenied) => {
                Kind::Io.because(message).hint("SQLite needs to write to the file and to its folder")
            }
            // Without a code, a table or a value is not what this format's schema has.
            Some(DatabaseCorrupt | NotADatabase) | None => Self::corrupt(message),
            Some(_) => Kind::Io.because(message),
        }
    }

    pub fn corrupt(message: impl Into<String>) -> Self {
        Kind::LedgerCorrupt.because(message).hint("keep this file; restore a backup, then run `forgetctl log replay`")
    }
}
