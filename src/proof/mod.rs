//! The formats that an auditor checks. Nothing here touches a file or a database.

pub mod document;
pub mod entry;
pub mod merkle;
pub mod note;
pub mod receipt;
pub mod tlog;

use crate::base::error::{Failure, Kind};

pub fn rejected(why: impl Into<String>) -> Failure {
    Kind::VerificationFailed.because(why)
}
