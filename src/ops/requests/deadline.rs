//! When the law wants an answer.

use crate::base::time::{Period, Timestamp};
use crate::proof::entry::Regulation;

const CCPA_PERIOD: Period = Period::days(45);

pub(super) fn later(start: Timestamp, regulation: Regulation, gdpr_months: u32) -> Timestamp {
    match regulation {
        Regulation::Gdpr => start.plus_months(gdpr_months),
        Regulation::Ccpa => start.plus(CCPA_PERIOD),
    }
}
