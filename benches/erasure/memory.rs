//! The peak memory of the largest calls. Each is run once.

use std::fs;

use anyhow::{Result, ensure};
use rusqlite::Connection;

use crate::Bench;
use crate::data;
use crate::ledger::forget;
use crate::measure::report_alone;
use crate::site::Site;

pub fn fact_ids(bench: &Bench) -> Result<()> {
    let site = bench.ledger("whole", bench.facts)?;
    report_alone("`export`", site.forgetctl("export")?);
    let ids = data::facts(bench.facts, 1).step_by(10).map(|fact| fact.id);
    report_alone(&format!("{} fact ids", bench.facts / 10), site.forget_list("fact", ids)?);
    Ok(())
}

pub fn policy(bench: &Bench) -> Result<()> {
    let site = bench.ledger("events", 0)?;
    data::fill_events(&site.ledger(), data::facts(bench.facts, bench.facts / data::FACTS_PER_SUBJECT))?;
    site.forgetctl("policy toggle purge-events")?;
    let backup = site.copy()?;
    report_alone(&format!("`policy run` over {} events", bench.facts), site.forgetctl("policy run --yes")?);
    require_no_events(&site)?;
    let receipt = site.printed("/receipts/0/forget_id")?;
    report_alone("`proof show` of one of its receipts", site.forgetctl(&format!("proof show {receipt}"))?);
    report_alone("`log verify` after that", site.forgetctl("log verify")?);
    fs::rename(backup.ledger(), site.ledger())?;
    report_alone("`log replay` of that run", site.forgetctl("log replay --yes")?);
    require_no_events(&site)
}

fn require_no_events(site: &Site) -> Result<()> {
    let left: u64 = Connection::open(site.ledger())?.query_row("SELECT count(*) FROM events", [], |row| row.get(0))?;
    ensure!(left == 0, "{left} events are left");
    Ok(())
}

pub fn one_subject(bench: &Bench) -> Result<()> {
    let site = bench.ledger("one", 0)?;
    data::fill(&site.ledger(), data::facts(bench.facts, 1))?;
    report_alone(&format!("One subject with {} records", bench.facts), site.forgetctl(&forget(0))?);
    report_alone("`proof show` of that", site.forgetctl(&format!("proof show {}", site.printed("/forget_id")?))?);
    Ok(())
}
