//! The legal deadlines for answering a request.
//!
//! Periods are counted in the time zone in which the request was received. That zone is not stored,
//! so the due time is shifted until its date in UTC is the local due day.

use crate::base::time::{LocalTime, Period, Timestamp};
use crate::proof::entry::Regulation;

const CCPA_PERIOD: Period = Period::days(45);

pub(super) fn first(received: LocalTime, regulation: Regulation) -> Timestamp {
    match regulation {
        Regulation::Gdpr => received.plus_months(1),
        Regulation::Ccpa => received.plus(CCPA_PERIOD),
    }
    .on_same_day_in_utc()
}

/// Counting from the first due day never gives more than three months, or 90 days, from receipt.
pub(super) fn extended(due: Timestamp, regulation: Regulation) -> Timestamp {
    match regulation {
        Regulation::Gdpr => LocalTime::from(due).plus_months(2).instant(),
        Regulation::Ccpa => due.plus(CCPA_PERIOD),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extension_follows_the_calendar() {
        for (received, regulation, expected) in [
            ("2025-01-31", Regulation::Gdpr, "2025-04-28"),
            ("2024-01-31", Regulation::Gdpr, "2024-04-29"),
            ("2024-11-30T22:00-05:00", Regulation::Gdpr, "2025-02-28"),
            ("2025-03-01T00:30+13:00", Regulation::Gdpr, "2025-06-01"),
            ("2024-12-15", Regulation::Ccpa, "2025-03-15"),
            ("2024-12-15T23:00-08:00", Regulation::Ccpa, "2025-03-15"),
        ] {
            let due = first(received.parse().unwrap(), regulation);
            assert_eq!(extended(due, regulation).day(), expected, "{received}");
        }
    }
}
