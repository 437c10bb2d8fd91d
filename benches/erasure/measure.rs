//! Runs one command, and measures its time, its memory and how long it blocks a writer.

use std::ffi::OsStr;
use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use nix::sys::resource::{UsageWho, getrusage};
use rusqlite::Connection;

/// The first argument of the copy of this program that runs a command.
pub const AS_PARENT: &str = "--as-parent";
/// Where the command's standard output goes.
pub const OUTPUT: &str = "output";

#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f64,
    pub mebibytes: f64,
}

/// The system reports one peak for all children of a process, so each command gets its own parent.
pub fn as_parent(command: &[String]) -> Result<()> {
    let (output, started) = (File::create(OUTPUT)?, Instant::now());
    let status = Command::new(&command[0])
        .args(&command[1..])
        .stdout(output)
        .status()
        .with_context(|| format!("cannot run {}", command[0]))?;
    let seconds = started.elapsed().as_secs_f64();
    ensure!(status.success(), "{command:?} ended with {status}");
    println!("{seconds} {}", getrusage(UsageWho::RUSAGE_CHILDREN)?.max_rss() as f64 / 1024.0);
    Ok(())
}

pub fn run(folder: &Path, program: impl AsRef<OsStr>, arguments: &[&str]) -> Result<Sample> {
    let output = Command::new(std::env::current_exe()?)
        .arg(AS_PARENT)
        .arg(program)
        .args(arguments)
        .current_dir(folder)
        .output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout)?;
    let (seconds, mebibytes) = report.trim().split_once(' ').context("no measurement")?;
    Ok(Sample { seconds: seconds.parse()?, mebibytes: mebibytes.parse()? })
}

/// The median time and the highest peak.
pub fn summary(mut samples: Vec<Sample>) -> Sample {
    samples.sort_by(|one, other| one.seconds.total_cmp(&other.seconds));
    Sample {
        seconds: samples[samples.len() / 2].seconds,
        mebibytes: samples.iter().map(|sample| sample.mebibytes).fold(0.0, f64::max),
    }
}

/// Takes turns, so that a change in the machine's load falls on both.
pub fn alternate(runs: u64, pair: impl Fn(u64) -> Result<(Sample, Sample)>) -> Result<(Sample, Sample)> {
    let (ours, theirs) = (0..runs).map(pair).collect::<Result<_>>()?;
    Ok((summary(ours), summary(theirs)))
}

pub fn report(work: &str, (ours, baseline): (Sample, Sample)) {
    let ratio = match ours.seconds / baseline.seconds {
        ratio if ratio < 0.5 => format!("1/{:.1}", 1.0 / ratio),
        ratio => format!("{ratio:.2}"),
    };
    println!("| {work} | {:.4} s | {:.4} s | {ratio} | {:.0} MiB |", ours.seconds, baseline.seconds, ours.mebibytes);
}

pub fn report_alone(work: &str, ours: Sample) {
    println!("| {work} | {:.2} s | | | {:.0} MiB |", ours.seconds, ours.mebibytes);
}

/// The sample's time is the longest that an insert takes, of an application that writes every 5 ms while `work` runs.
pub fn beside_a_writer(ledger: &Path, work: impl FnOnce() -> Result<Sample>) -> Result<Sample> {
    let done = AtomicBool::new(false);
    let write = || -> Result<f64> {
        let mut db = Connection::open(ledger)?;
        db.busy_handler(Some(|_| {
            sleep(Duration::from_millis(1));
            true
        }))?;
        db.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 0")?;
        let mut longest = Duration::ZERO;
        while !done.load(Ordering::Relaxed) {
            let started = Instant::now();
            db.execute("INSERT INTO events (id, project_id, subject_id, kind, payload) VALUES (hex(randomblob(16)), 'app', 'app', 'tick', '{}')", [])?;
            longest = longest.max(started.elapsed());
            sleep(Duration::from_millis(5));
        }
        Ok(longest.as_secs_f64())
    };
    scope(|threads| {
        let writer = threads.spawn(write);
        let outcome = work();
        done.store(true, Ordering::Relaxed);
        let seconds = writer.join().map_err(|_| anyhow!("the writer panicked"))??;
        Ok(Sample { seconds, ..outcome? })
    })
}
