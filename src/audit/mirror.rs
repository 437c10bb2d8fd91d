//! The audit log file: one line for each entry, with the checkpoint that authenticates it.
//!
//! A line is written only after its entry has committed. So the file may be behind the ledger, and then catches up. If
//! it is ahead, the ledger was restored to an earlier state.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use rusqlite::Connection;

use super::log::{self, StoredEntry};
use crate::base::error::{Failure, Kind};
use crate::base::files::{beside, create_for_ledger, private_file};
use crate::base::time::Timestamp;
use crate::ledger::{self, Ledger};
use crate::proof::note::Checkpoint;
use crate::proof::rejected;

const OPENING: &str = "{\"entry\":";
const MIDDLE: &str = ",\"checkpoint\":";
/// How many bytes are read from the end of the file. A checkpoint is always shorter.
const TAIL: u64 = 1_024;

pub fn line(stored: &StoredEntry<'_>) -> String {
    format!("{OPENING}{}{MIDDLE}{}}}", stored.entry, serde_json::Value::from(stored.checkpoint))
}

/// A line's entry and checkpoint.
pub fn read_line(line: &[u8]) -> Option<(&str, String)> {
    let (start, checkpoint) = split_off_checkpoint(line)?;
    Some((str::from_utf8(start).ok()?.strip_prefix(OPENING)?, checkpoint))
}

fn split_off_checkpoint(line: &[u8]) -> Option<(&[u8], String)> {
    let (start, rest) = line.split_at(memchr::memmem::rfind(line, MIDDLE.as_bytes())?);
    Some((start, serde_json::from_slice(rest[MIDDLE.len()..].trim_ascii_end().strip_suffix(b"}")?).ok()?))
}

/// How the audit log file relates to the ledger's log.
#[derive(Clone, Copy, PartialEq)]
pub enum Alignment {
    /// The file ends where the ledger's log had this many entries.
    Follows(u64),
    /// The file has entries that the ledger lacks.
    Ahead,
    /// The file belongs to another ledger, was edited, or diverged after a restore.
    Diverged,
}

impl Alignment {
    pub fn require_current(self, path: &Path) -> Result<u64, Failure> {
        match self {
            Self::Follows(size) => Ok(size),
            Self::Ahead => Err(Kind::ReplayRequired
                .because(format!("{} is ahead of the ledger, so an old backup was restored", path.display()))
                .hint("run `forgetctl log replay` to erase again what was erased since")),
            Self::Diverged => Err(untrusted(path, "its last line is not from this ledger's log")),
        }
    }
}

pub fn untrusted(path: &Path, why: &str) -> Failure {
    rejected(format!("the audit log {} was edited or belongs to another ledger: {why}", path.display()))
        .hint("name the right file with --audit-log, or go on with `forgetctl log replay --accept-loss`")
}

pub fn open_if_present(path: &Path) -> Result<Option<File>> {
    match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        opened => opened.map(Some).with_context(|| format!("cannot read the audit log {}", path.display())),
    }
}

/// Returns the checkpoint on the file's last whole line, or `None` if there is no such line. If that line has no
/// checkpoint, returns an empty string, which no key accepts.
pub fn last_checkpoint(path: &Path) -> Result<Option<String>> {
    let Some(file) = open_if_present(path)? else { return Ok(None) };
    let read = || -> io::Result<_> {
        let end = end_of_whole_lines(&file)?;
        let tail = read_before(&file, end)?;
        Ok((end > 0).then(|| split_off_checkpoint(&tail).map(|(_, note)| note).unwrap_or_default()))
    };
    read().with_context(|| format!("cannot read the audit log {}", path.display()))
}

/// Reads the file before the ledger, so that another process's commit cannot pass for a restore.
pub fn alignment(path: &Path, db: &Connection) -> Result<Alignment> {
    let Some(note) = last_checkpoint(path)? else { return Ok(Alignment::Follows(0)) };
    let Some(claimed) = Checkpoint::claimed_by(&note) else { return Ok(Alignment::Diverged) };
    let size = log::size(db)?;
    Ok(if claimed.size <= size && log::checkpoint(db, claimed.size)? == Some(note) {
        Alignment::Follows(claimed.size)
    } else if claimed.size > size && claimed.origin == ledger::verifier_key(db)?.origin {
        Alignment::Ahead
    } else {
        Alignment::Diverged
    })
}

/// Reads up to `TAIL` bytes before `end`. There may be fewer if another process has just cut off a torn line.
fn read_before(file: &File, end: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; end.min(TAIL) as usize];
    let length = file.read_at(&mut bytes, end.saturating_sub(TAIL))?;
    bytes.truncate(length);
    Ok(bytes)
}

/// Returns the offset after the last whole line, which may lack its newline. Anything beyond was torn by a crash, or is
/// being written now.
fn end_of_whole_lines(file: &File) -> io::Result<u64> {
    let mut end = file.metadata()?.len();
    if split_off_checkpoint(&read_before(file, end)?).is_some() {
        return Ok(end);
    }
    while end > 0 {
        let start = end.saturating_sub(TAIL);
        if let Some(newline) = memchr::memrchr(b'\n', &read_before(file, end)?) {
            return Ok(start + newline as u64 + 1);
        }
        end = start;
    }
    Ok(0)
}

pub fn open_for_appending(path: &Path, ledger: &Path) -> Result<File> {
    let cannot_write = || format!("cannot write the audit log {}", path.display());
    match create_for_ledger(path, ledger) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
        created => _ = created.with_context(cannot_write)?,
    }
    let file = private_file().read(true).append(true).create(true).open(path).with_context(cannot_write)?;
    if !file.metadata()?.is_file() {
        bail!(Kind::Io.because(cannot_write() + ": it is not a regular file"));
    }
    Ok(file)
}

/// Appends the committed entries that the file lacks. No transaction may be open.
pub fn catch_up(path: &Path, ledger: &Ledger) -> Result<()> {
    let file = open_for_appending(path, &ledger.path)?;
    lock(&file, path, ledger.wait)?;
    let mirrored = alignment(path, &ledger.db)?.require_current(path)?;
    let end = end_of_whole_lines(&file)?;
    if mirrored == log::size(&ledger.db)? && end == file.metadata()?.len() {
        return Ok(());
    }
    let append = || -> Result<()> {
        cut_torn_line(&file, end, path)?;
        let mut out = BufWriter::new(&file);
        if read_before(&file, end)?.last().is_some_and(|&byte| byte != b'\n') {
            out.write_all(b"\n")?;
        }
        log::each_from(&ledger.db, mirrored, |stored| Ok(out.write_all((line(&stored) + "\n").as_bytes())?))?;
        out.flush()?;
        Ok(file.sync_data()?)
    };
    append().with_context(|| format!("cannot write the audit log {}", path.display()))
}

fn cut_torn_line(file: &File, end: u64, path: &Path) -> Result<()> {
    let mut torn = [0; OPENING.len()];
    let length = file.read_at(&mut torn, end)?;
    // A crash leaves the start of a line, or zeros. A file that begins with anything else is not an audit log, and was
    // named by mistake.
    if end == 0 && !OPENING.as_bytes().starts_with(&torn[..length]) && torn != [0; OPENING.len()] {
        bail!(untrusted(path, "it does not begin like an audit log"));
    }
    if length > 0 {
        file.set_len(end)?;
    }
    Ok(())
}

fn lock(file: &File, path: &Path, wait: Duration) -> Result<()> {
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) if started.elapsed() < wait => sleep(Duration::from_millis(1)),
            Err(fs::TryLockError::WouldBlock) => {
                bail!(Kind::LedgerBusy.because(format!("another program has locked {}", path.display())))
            }
            other => return Ok(other?),
        }
    }
}

/// Renames a file that is replaced but must not be lost. Returns its new name.
pub fn set_aside(path: &Path) -> Result<Option<PathBuf>> {
    if !path.exists() {
        return Ok(None);
    }
    let aside = beside(path, &format!(".until-{}", Timestamp::now().to_string().replace([':', '-'], "")));
    fs::rename(path, &aside).with_context(|| format!("cannot set {} aside", path.display()))?;
    Ok(Some(aside))
}
