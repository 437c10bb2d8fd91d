//! Runs a connector's program, under limits of time and of output, and reads what it says.

use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::base::input::MIB;
use crate::base::text::quoted;

const PROTOCOL: u32 = 1;
const MOST_OUTPUT: usize = 64 * MIB;
/// How much of the program's standard error an error repeats.
const MOST_MESSAGE_CHARACTERS: usize = 300;
const LONGEST_TABLE_NAME: usize = 64;
const POLL: Duration = Duration::from_millis(2);

pub struct Program {
    path: PathBuf,
    time_limit: Duration,
}

/// One line of what `find` prints.
#[derive(Deserialize)]
pub struct Found {
    pub table: String,
    pub key: Value,
    pub subject: Value,
    pub data: Option<Box<RawValue>>,
    /// Whether the record is also someone else's.
    #[serde(default)]
    pub shared: bool,
}

#[derive(Serialize)]
pub struct Named<'a> {
    pub table: &'a str,
    pub key: &'a Value,
}

/// Returns a key or an id as text. A service's ids are often numbers.
pub fn text_of(id: &Value) -> Option<String> {
    match id {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

impl Program {
    pub fn new(path: &Path, time_limit: Duration) -> Self {
        Self { path: path.to_owned(), time_limit }
    }

    pub fn find(&self, ids: &[&str]) -> Result<Vec<Found>> {
        let output = self.run("find", &json!({"protocol": PROTOCOL, "ids": ids}))?;
        let mut records = Vec::new();
        for (number, line) in (1..).zip(output.split(|&byte| byte == b'\n')) {
            if line.trim_ascii().is_empty() {
                continue;
            }
            // The parser's own message may quote the record.
            let wrong = |problem: &str| anyhow!("line {number} of what the program's `find` printed {problem}");
            let found: Found = serde_json::from_slice(line)
                .map_err(|_| wrong("is not a JSON object with a \"table\", a \"key\" and a \"subject\""))?;
            ensure!(
                (1..=LONGEST_TABLE_NAME).contains(&found.table.len()) && !found.table.contains(char::is_control),
                wrong(&format!("has no \"table\" of 1 to {LONGEST_TABLE_NAME} bytes"))
            );
            ensure!(text_of(&found.key).is_some(), wrong("has a \"key\" that is neither a text nor a number"));
            ensure!(
                text_of(&found.subject).is_some_and(|subject| ids.contains(&&*subject)),
                wrong("has a \"subject\" that was not asked for, so the record may be someone else's")
            );
            records.push(found);
        }
        Ok(records)
    }

    pub fn erase(&self, records: &[Named<'_>]) -> Result<()> {
        let output = self.run("erase", &json!({"protocol": PROTOCOL, "records": records}))?;
        ensure!(output.trim_ascii().is_empty(), "the program's `erase` printed something, and must print nothing");
        Ok(())
    }

    /// Returns the program's standard output, if it ends in time and with the status 0.
    fn run(&self, argument: &str, input: &Value) -> Result<Vec<u8>> {
        let mut child = Command::new(&self.path)
            .arg(argument)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            // In a group of its own, it can be stopped together with whatever it has started.
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot run {}", self.path.display()))?;
        let (Some(mut stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            bail!("cannot talk to {}", self.path.display());
        };
        let input = format!("{input}\n");
        // A program that does not read its input is judged by its status and its output.
        thread::spawn(move || stdin.write_all(input.as_bytes()));
        let output = read_in_background(stdout);
        let messages = read_in_background(stderr);

        let deadline = Instant::now() + self.time_limit;
        let too_slow = || {
            let seconds = self.time_limit.as_secs_f64();
            anyhow!("the program's `{argument}` did not end within {seconds} s; --map-timeout raises that limit")
        };
        let mut finish = || {
            let receive = |reader: &Receiver<std::io::Result<Vec<u8>>>| {
                let bytes = reader
                    .recv_timeout(deadline.saturating_duration_since(Instant::now()))
                    .map_err(|_| too_slow())??;
                ensure!(
                    bytes.len() <= MOST_OUTPUT,
                    "the program's `{argument}` printed more than {} MiB",
                    MOST_OUTPUT / MIB
                );
                Ok(bytes)
            };
            let output = receive(&output)?;
            let messages = receive(&messages)?;
            while Instant::now() < deadline {
                match child.try_wait()? {
                    Some(status) if status.success() => return Ok(output),
                    Some(status) => bail!("the program's `{argument}` ended with {status}{}", last_line(&messages)),
                    None => thread::sleep(POLL),
                }
            }
            Err(too_slow())
        };
        let outcome = finish();
        if outcome.is_err() {
            // This fails only if the whole group has ended already.
            _ = killpg(Pid::from_raw(child.id().try_into()?), Signal::SIGKILL);
            child.wait()?;
        }
        outcome
    }
}

/// Reads to the end, or to just past the limit.
fn read_in_background(pipe: impl Read + Send + 'static) -> Receiver<std::io::Result<Vec<u8>>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        sender.send(pipe.take(MOST_OUTPUT as u64 + 1).read_to_end(&mut bytes).map(|_| bytes))
    });
    receiver
}

fn last_line(messages: &[u8]) -> String {
    let messages = String::from_utf8_lossy(messages);
    let line = messages.lines().rfind(|line| !line.trim().is_empty());
    let shortened = line.map(|line| String::from_iter(line.chars().take(MOST_MESSAGE_CHARACTERS)));
    shortened.map(|line| format!(": {}", quoted(&line))).unwrap_or_default()
}
