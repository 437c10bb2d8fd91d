//! Instants and durations, as people and applications write them.

use std::fmt;
use std::str::FromStr;

use chrono::{
    DateTime, Datelike, FixedOffset, Months, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, SubsecRound,
    TimeDelta, Utc,
};

use super::names::stored_as_text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(DateTime<Utc>);

stored_as_text!(Timestamp);

impl Timestamp {
    pub fn now() -> Self {
        Self(Utc::now().trunc_subsecs(6))
    }

    pub fn read(text: &str) -> Option<Self> {
        LocalTime::read(text).map(LocalTime::instant)
    }

    /// In seconds, or from the year 5138 on in milliseconds.
    pub fn of_unix(number: f64) -> Option<Self> {
        let micros = if number < 1e11 { number * 1e6 } else { number * 1e3 };
        DateTime::from_timestamp_micros(micros as i64).filter(|time| (0..=9999).contains(&time.year())).map(Self)
    }

    pub fn minus(self, period: Period) -> Self {
        Self(self.0 - TimeDelta::seconds(period.seconds))
    }

    pub fn plus(self, period: Period) -> Self {
        Self(self.0 + TimeDelta::seconds(period.seconds))
    }

    /// Calendar days in UTC from this instant to `later`.
    pub fn days_until(self, later: Self) -> i64 {
        (later.0.date_naive() - self.0.date_naive()).num_days()
    }

    pub fn day(self) -> String {
        self.0.format("%F").to_string()
    }

    pub fn to_the_second(self) -> String {
        self.0.to_rfc3339_opts(SecondsFormat::Secs, true)
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.to_rfc3339_opts(SecondsFormat::AutoSi, true))
    }
}

impl FromStr for Timestamp {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse().map(LocalTime::instant)
    }
}

/// An instant with the offset in which it was written, which decides on what day it fell.
#[derive(Clone, Copy, Debug)]
pub struct LocalTime(DateTime<FixedOffset>);

impl LocalTime {
    /// Reads a year-first date or time. Without an offset it is UTC, as in SQLite. Day-first and
    /// month-first dates, and bare numbers, could mean several instants, so they are not read.
    fn read(text: &str) -> Option<Self> {
        let text = text.trim();
        let time = DateTime::parse_from_rfc3339(text).ok().or_else(|| {
            text.get(..4)?.parse::<u16>().ok()?;
            let text = text.to_ascii_uppercase().replace('/', "-");
            let text = text.trim_end_matches("UTC").trim_end_matches('Z').trim_end().replacen('T', " ", 1);
            let with_offset =
                ["%F %T%.f %#z", "%F %R %#z"].iter().find_map(|form| DateTime::parse_from_str(&text, form).ok());
            let plain =
                || ["%F %T%.f", "%F %R"].iter().find_map(|form| NaiveDateTime::parse_from_str(&text, form).ok());
            let day = || NaiveDate::parse_from_str(&text, "%F").ok().map(|day| day.and_time(NaiveTime::MIN));
            with_offset.or_else(|| Some(plain().or_else(day)?.and_utc().fixed_offset()))
        })?;
        (0..=9999).contains(&time.to_utc().year()).then_some(Self(time))
    }

    pub fn instant(self) -> Timestamp {
        Timestamp(self.0.to_utc())
    }

    pub fn plus(self, period: Period) -> Self {
        Self(self.0 + TimeDelta::seconds(period.seconds))
    }

    /// The same day of a later month, or that month's last day.
    pub fn plus_months(self, months: u32) -> Self {
        Self(self.0 + Months::new(months))
    }

    /// The nearest instant that has this date both here and in UTC.
    pub fn on_same_day_in_utc(self) -> Timestamp {
        let first = self.0.date_naive().and_time(NaiveTime::MIN).and_utc();
        let (instant, next_day) = (self.0.to_utc(), first + TimeDelta::days(1));
        Timestamp(if instant < next_day { instant.max(first) } else { next_day - TimeDelta::seconds(1) })
    }
}

impl From<Timestamp> for LocalTime {
    fn from(instant: Timestamp) -> Self {
        Self(instant.0.fixed_offset())
    }
}

impl FromStr for LocalTime {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::read(text)
            .ok_or_else(|| "write a real date, year first, as 2026-01-31 or 2026-01-31T09:30:00Z".to_owned())
    }
}

/// A length of time such as `30d`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Period {
    seconds: i64,
}

stored_as_text!(Period);

const DAY: i64 = 86_400;
const LONGEST_DAYS: i64 = 36_500;
const UNITS: [(char, i64); 3] = [('d', DAY), ('h', 3_600), ('s', 1)];

impl Period {
    pub const fn days(days: i64) -> Self {
        Self { seconds: days * DAY }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (unit, length) = UNITS.into_iter().find(|(_, length)| self.seconds % length == 0).unwrap_or(('s', 1));
        write!(out, "{}{unit}", self.seconds / length)
    }
}

impl FromStr for Period {
    type Err = String;

    /// There is no `m`: taking months for minutes would erase nearly everything.
    fn from_str(text: &str) -> Result<Self, String> {
        let seconds = [('w', 7 * DAY)]
            .into_iter()
            .chain(UNITS)
            .find_map(|(unit, length)| Some(i64::from(text.strip_suffix(unit)?.parse::<u32>().ok()?) * length));
        match seconds {
            Some(seconds) if seconds <= LONGEST_DAYS * DAY => Ok(Self { seconds }),
            Some(_) => Err(format!("the longest duration is {LONGEST_DAYS}d")),
            None => Err("write a whole number, not negative, and a unit (w, d, h or s), such as 30d".to_owned()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_instant_agree() {
        for text in [
            "2026-07-01T10:00:00Z",
            "2026-07-01 10:00:00",
            "2026-07-01t10:00",
            "2026-07-01 10:00:00 UTC",
            "2026-07-01 12:00:00+02",
            "2026-07-01 05:00:00.000 -0500",
            "2026/7/1 15:30+05:30",
        ] {
            assert_eq!(Timestamp::read(text).unwrap().to_string(), "2026-07-01T10:00:00Z", "{text}");
        }
    }

    #[test]
    fn doubtful_times_are_not_read() {
        for text in ["01/02/2026", "1-2-26", "26-07-01", "1798216994", "2026", "2026-02-30", "2026-07-01 10:00 EST", ""]
        {
            assert_eq!(Timestamp::read(text), None, "{text}");
        }
    }
}
