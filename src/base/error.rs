//! Typed errors, and the one mapping from them to exit statuses.

use rusqlite::{ErrorCode, ffi};
use serde::Serialize;
use strum::{Display, EnumString};

use super::names::stored_as_text;
use super::unlocked_reads;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    #[strum(serialize = "io_error")]
    Io,
    NotALedger,
    LedgerCorrupt,
    LedgerTooNew,
    KeyMissing,
    KeyMismatch,
    Usage,
    InvalidForgetScope,
    InvalidRequest,
    InvalidInput,
    ProjectRequired,
    ConfirmationRequired,
    LedgerNotFound,
    ProjectNotFound,
    SubjectNotFound,
    FactNotFound,
    RequestNotFound,
    ReceiptNotFound,
    PolicyNotFound,
    StoreNotFound,
    HoldNotFound,
    IllegalStatusTransition,
    RequestNotPending,
    ProofUnavailable,
    AmbiguousSubject,
    LegalHold,
    ApprovalRequired,
    ReplayRequired,
    LedgerMoved,
    PartialCoverage,
    Declined,
    VerificationFailed,
    TextFound,
    CheckFailed,
    ScrubPending,
    StoreFailed,
    AuditLogBehind,
    ErasureUnfinished,
    LedgerBusy,
    Interrupted,
}

stored_as_text!(Kind);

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
            | PartialCoverage
            | Declined => 4,
            VerificationFailed | TextFound | CheckFailed => 5,
            ScrubPending | StoreFailed | AuditLogBehind | ErasureUnfinished => 6,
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

    /// Converts any error to a typed one, and keeps the context that was added to it.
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
        if error.sqlite_extended_error_code() == Some(ffi::SQLITE_READONLY_ROLLBACK) {
            return Self::hot_journal(message.trim_end_matches(&error.to_string()));
        }
        match error.sqlite_error_code() {
            Some(DatabaseBusy | DatabaseLocked | FileLockingProtocolFailed) => {
                Kind::LedgerBusy.because(message).hint("another program holds the lock; try again, or raise --wait")
            }
            Some(code)
                if code == OperationInterrupted || (code == DatabaseCorrupt && unlocked_reads::any_has_changed()) =>
            {
                Kind::LedgerBusy.because(message).hint("another program changed the file while it was read; try again")
            }
            Some(DiskFull | SystemIoFailure) => {
                Kind::Io.because(message).hint("check the disk's free space, then run the command again")
            }
            Some(ReadOnly | CannotOpen | PermissionDenied) => {
                Kind::Io.because(message).hint("SQLite needs to write to the file, its -wal and -shm, and its folder")
            }
            // An error without a code means that a table or a value does not match the ledger's schema.
            Some(DatabaseCorrupt | NotADatabase) | None => Self::corrupt(message),
            Some(_) => Kind::Io.because(message),
        }
    }

    /// The error for a journal that needs a rollback. SQLite's own message blames a write that nobody asked for. The
    /// remedy is in the message, because a list of unreadable files shows no hints.
    fn hot_journal(context: &str) -> Self {
        let cause = "a program stopped in the middle of a transaction, which only a writer can roll back";
        let remedy = "start that program, or run `forgetctl scrub PATH` as the file's owner";
        Kind::Io.because(format!("{context}{cause}; {remedy}")).hint("do not delete the -journal file")
    }

    pub fn corrupt(message: impl Into<String>) -> Self {
        Kind::LedgerCorrupt.because(message).hint("keep this file; restore a backup, then run `forgetctl log replay`")
    }
}
