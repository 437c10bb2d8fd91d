//! Runs the release binary and the `sqlite3` shell in turn, on copies of one seeded ledger.
//! `docs/performance.md` gives the method and the figures.

mod data;
mod measure;

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Parser;

use self::data::{PROJECT, subject};
use self::measure::{Sample, summary};

const FILES: [&str; 3] = ["ledger.db", "ledger.db.key", "ledger.db.audit.jsonl"];
const FACTS_PER_SUBJECT: u64 = 100;
/// Commands that take milliseconds are run more often, on one copy.
const QUICK_RUNS: u64 = 31;
const REWRITE: &str = "VACUUM; PRAGMA wal_checkpoint(TRUNCATE);";

#[derive(Parser)]
struct Options {
    #[arg(long, default_value_t = 1_000_000, value_parser = clap::value_parser!(u64).range(100_000..))]
    facts: u64,
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
    /// Which parts to run: scrub, deferred, batch, import, scaling, memory, growth [default: all]
    parts: Vec<String>,
    /// Passed by cargo.
    #[arg(long, hide = true)]
    bench: bool,
}

/// A folder with a ledger in it.
struct Site(PathBuf);

impl Site {
    fn empty(path: PathBuf) -> Result<Self> {
        if path.exists() {
            fs::remove_dir_all(&path)?;
        }
        fs::create_dir(&path)?;
        Ok(Self(path))
    }

    fn ledger(&self) -> PathBuf {
        self.0.join(FILES[0])
    }

    /// Synced, so that no command pays for writing the copy out.
    fn copy(&self, name: &str) -> Result<Self> {
        let copy = Self::empty(self.0.with_file_name(name))?;
        for file in FILES {
            fs::copy(self.0.join(file), copy.0.join(file))?;
            File::open(copy.0.join(file))?.sync_all()?;
        }
        Ok(copy)
    }

    /// Reads the ledger into the page cache, where a fresh copy would be.
    fn warm(&self) -> Result<&Self> {
        io::copy(&mut File::open(self.ledger())?, &mut io::sink())?;
        Ok(self)
    }

    fn forgetctl(&self, line: &str) -> Result<Sample> {
        let arguments: Vec<_> = line.split(' ').chain(["--json", "--project", PROJECT, "--wait", "600"]).collect();
        measure::run(&self.0, env!("CARGO_BIN_EXE_forgetctl"), &arguments)
    }

    fn sqlite3(&self, script: &str) -> Result<Sample> {
        let settings = "PRAGMA synchronous = FULL; PRAGMA secure_delete = OFF;";
        measure::run(&self.0, "sqlite3", &["-bail", FILES[0], ".timeout 600000", settings, script])
    }

    fn printed(&self, field: &str) -> Result<String> {
        let document: serde_json::Value = serde_json::from_slice(&fs::read(self.0.join(measure::OUTPUT))?)?;
        Ok(document[field].as_str().context("no such field")?.to_owned())
    }

    fn forget_first(&self, subjects: u64) -> Result<Sample> {
        fs::write(self.0.join("ids"), (0..subjects).map(|number| subject(number * 10) + "\n").collect::<String>())?;
        self.forgetctl("forget subject --from-file ids --mode delete --yes --require-match")
    }
}

fn forget(number: u64) -> String {
    format!("forget subject {} --mode delete --yes --require-match", subject(number))
}

fn delete(numbers: impl Iterator<Item = u64>) -> String {
    let subjects: Vec<_> = numbers.map(|number| format!("'{}'", subject(number))).collect();
    format!("DELETE FROM facts WHERE project_id = '{PROJECT}' AND subject_id IN ({});", subjects.join(","))
}

type Work<'a> = &'a dyn Fn(&Site) -> Result<Sample>;

struct Bench {
    folder: PathBuf,
    facts: u64,
    runs: u64,
    base: Site,
}

fn generate(path: PathBuf, facts: u64, subjects: u64) -> Result<Site> {
    let site = Site::empty(path)?;
    site.forgetctl("init")?;
    data::fill(&site.ledger(), data::facts(facts, subjects))?;
    Ok(site)
}

fn report(work: &str, ours: Sample, baseline: Option<Sample>, blocked: Option<[f64; 2]>) {
    let against = baseline.map_or("| |".to_owned(), |baseline| {
        let ratio = ours.seconds / baseline.seconds;
        let verdict = if ratio < 0.95 {
            format!("{:.1} times faster", 1.0 / ratio)
        } else {
            format!("{ratio:.2} times its time")
        };
        format!("| {:.4} s | {verdict}", baseline.seconds)
    });
    let blocked = blocked.map_or(String::new(), |[ours, theirs]| format!("{ours:.2} s against {theirs:.2} s"));
    println!("| {work} | {:.4} s {against} | {:.0} MiB | {blocked} |", ours.seconds, ours.mebibytes);
}

/// Takes turns, so that a change in the machine's load falls on both.
fn alternate(runs: u64, pair: impl Fn(u64) -> Result<(Sample, Sample)>) -> Result<(Sample, Sample)> {
    let (ours, theirs) = (0..runs).map(pair).collect::<Result<_>>()?;
    Ok((summary(ours), summary(theirs)))
}

impl Bench {
    fn compare(&self, work: &str, start: &Site, ours: Work<'_>, theirs: Work<'_>) -> Result<()> {
        let (mine, baseline) =
            alternate(self.runs, |_| Ok((ours(&start.copy("run")?)?, theirs(&start.copy("run")?)?)))?;
        let blocked =
            |work: Work<'_>| start.copy("run").and_then(|site| measure::longest_block(&site.ledger(), || work(&site)));
        report(work, mine, Some(baseline), Some([blocked(ours)?, blocked(theirs)?]));
        Ok(())
    }

    fn scrub(&self) -> Result<()> {
        let (ours, theirs): (Work<'_>, Work<'_>) =
            (&|site| site.forgetctl(&forget(1)), &|site| site.sqlite3(&(delete(1..2) + REWRITE)));
        let scrubbed = self.base.copy("scrubbed")?;
        scrubbed.forgetctl("scrub")?;
        self.compare("Delete one subject and scrub", &scrubbed, ours, theirs)?;
        self.compare("The same, first scrub of the file", &self.base, ours, theirs)
    }

    fn deferred(&self) -> Result<()> {
        let (site, other) = (self.base.copy("run")?, self.base.copy("scrubbed")?);
        let pair = |number| {
            Ok((site.forgetctl(&(forget(number) + " --defer-scrub"))?, other.sqlite3(&delete(number..=number))?))
        };
        let (ours, theirs) = alternate(QUICK_RUNS, pair)?;
        report("Delete one subject, scrub deferred", ours, Some(theirs), None);
        Ok(())
    }

    fn batch(&self) -> Result<()> {
        let count = 1_000.min(self.facts / FACTS_PER_SUBJECT / 10);
        let theirs = |site: &Site| site.sqlite3(&(delete((0..count).map(|number| number * 10)) + REWRITE));
        self.compare(
            &format!("Delete {count} subjects and scrub"),
            &self.base,
            &|site| site.forget_first(count),
            &theirs,
        )
    }

    fn import(&self) -> Result<()> {
        let facts = data::facts(self.facts, self.facts / FACTS_PER_SUBJECT);
        data::write_inputs(&self.folder.join("facts.jsonl"), &self.folder.join("facts.csv"), facts)?;
        let empty = generate(self.folder.join("empty"), 0, 1)?;
        let pair = |_| {
            Ok((
                empty.copy("run")?.forgetctl("import ../facts.jsonl")?,
                empty.copy("run")?.sqlite3(".import --csv ../facts.csv facts")?,
            ))
        };
        let (ours, theirs) = alternate(self.runs, pair)?;
        report("Import the facts", ours, Some(theirs), None);
        Ok(())
    }

    /// A ledger with a receipt and a request for every 1,000 facts, and an approved request's id.
    fn with_history(site: Site, facts: u64) -> Result<(Site, String)> {
        site.forget_first(facts / 1_000)?;
        for _ in 0..facts / 1_000 {
            site.forgetctl(&format!("request create --keyspace subjects --id {} --reason asked", subject(2)))?;
        }
        let request = site.printed("id")?;
        site.forgetctl(&format!("request approve {request} --yes"))?;
        Ok((site, request))
    }

    fn tenth(&self) -> Result<Site> {
        generate(self.folder.join("tenth"), self.facts / 10, self.facts / 10 / FACTS_PER_SUBJECT)
    }

    fn scaling(&self) -> Result<()> {
        let tenth = self.tenth()?;
        let sites =
            [Self::with_history(self.base.copy("run")?, self.facts)?, Self::with_history(tenth, self.facts / 10)?];
        let grows = |work: &str, line: &dyn Fn(u64, &str) -> String| -> Result<()> {
            let run = |number, (site, request): &(Site, String)| site.forgetctl(&line(number, request));
            let (whole, tenth) =
                alternate(QUICK_RUNS, |number| Ok((run(number, &sites[0])?, run(number, &sites[1])?)))?;
            report(&format!("{work}, against a tenth of the ledger"), whole, Some(tenth), None);
            Ok(())
        };
        grows("A deferred delete", &|number, _| forget(number * 10 + 1) + " --defer-scrub")?;
        grows("`proof show`", &|_, request| format!("proof show {request}"))?;
        grows("`request show`", &|_, request| format!("request show {request}"))?;
        report("`log verify`", sites[0].0.forgetctl("log verify")?, None, None);
        Ok(())
    }

    fn memory(&self) -> Result<()> {
        report("`export`", self.base.copy("run")?.forgetctl("export")?, None, None);
        let records = self.facts.min(1_000_000);
        let site = generate(self.folder.join("run"), records, 1)?;
        report(&format!("Delete a subject with {records} records"), site.forgetctl(&forget(0))?, None, None);
        report(
            "`proof show` of that",
            site.forgetctl(&format!("proof show {}", site.printed("forget_id")?))?,
            None,
            None,
        );
        report("`log verify` after that", site.forgetctl("log verify")?, None, None);
        Ok(())
    }

    /// Erases from the base ledger itself, so that a large one needs no room for copies. Runs last.
    fn growth(&self) -> Result<()> {
        let tenth = self.tenth()?;
        let grows = |work: &str, runs, line: &dyn Fn(u64) -> String| -> Result<()> {
            let (whole, tenth) = (self.base.warm()?, tenth.warm()?);
            let pair = |number| Ok((whole.forgetctl(&line(number))?, tenth.forgetctl(&line(number))?));
            let (whole, tenth) = alternate(runs, pair)?;
            report(&format!("{work}, against a tenth of the facts"), whole, Some(tenth), None);
            Ok(())
        };
        grows("First delete and scrub", 1, &forget)?;
        grows("A later delete and scrub", self.runs, &|number| forget(1 + number))?;
        grows("A deferred delete", QUICK_RUNS, &|number| forget(1 + self.runs + number) + " --defer-scrub")
    }
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    if let Some((_, command)) = arguments.split_first().filter(|(first, _)| *first == measure::AS_PARENT) {
        return measure::as_parent(command);
    }
    let Options { facts, runs, parts, .. } = Options::parse();
    let folder = tempfile::tempdir_in(Path::new(env!("CARGO_TARGET_TMPDIR")))?;
    let base = generate(folder.path().join("base"), facts, facts / FACTS_PER_SUBJECT)?;
    println!("{facts} facts, {} MB, median of {runs} runs\n", base.ledger().metadata()?.len() / 1_000_000);
    println!(
        "| Work | forgetctl | Baseline | Ratio | Peak memory | Writer blocked |\n| --- | --- | --- | --- | --- | --- |"
    );

    let bench = Bench { folder: folder.path().to_owned(), facts, runs, base };
    let names = ["scrub", "deferred", "batch", "import", "scaling", "memory", "growth"];
    let work =
        [Bench::scrub, Bench::deferred, Bench::batch, Bench::import, Bench::scaling, Bench::memory, Bench::growth];
    let mut chosen =
        names.into_iter().zip(work).filter(|(name, _)| parts.is_empty() || parts.iter().any(|part| part == name));
    chosen.try_for_each(|(_, part)| part(&bench))
}
