//! Drafts the map of a folder of JSON Lines, from the first lines of its files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;
use serde_json::{Map, Value, json};

use super::MOST_VALUES;
use super::parents::Parents;
use crate::base::id_forms::{is_distinctive, may_contain_id, names_identifier, names_person};
use crate::base::input::MIB;
use crate::base::text::quoted;
use crate::base::time::StoredTime;
use crate::stores::discover::names::is_impersonal;

const EXTENSIONS: [&str; 3] = [".jsonl", ".ndjson", ".log"];
const MOST_FILES_READ: usize = 8;
const MOST_BYTES_READ: u64 = 4 * MIB as u64;
const MOST_DEPTH: usize = 4;
const TIME_FIELDS: [&str; 6] = ["ts", "time", "timestamp", "@timestamp", "created_at", "start_time"];
/// What the name of a field for a row's own owner begins with, the likeliest first. Another person's field, such as
/// `assignee`, may only mention them.
const OWNER_WORDS: [&str; 5] = ["user", "enduser", "customer", "owner", "author"];

/// Some distinct values of each field, by its path.
type Fields = BTreeMap<Vec<String>, BTreeSet<String>>;

/// Splits a name such as `chat.jsonl.1.gz` into `chat` and `.jsonl`. `None` if it is not that of a log.
fn split_name(file: &Path) -> Option<(&str, &'static str)> {
    let name = file.file_name()?.to_str()?;
    EXTENSIONS.iter().find_map(|&extension| {
        let (stem, rest) = name.split_once(extension)?;
        (!rest.starts_with(char::is_alphabetic)).then_some((stem, extension))
    })
}

/// Many tools leave a `.log` file, so one counts only if it has JSON Lines or names someone.
pub fn is_log(file: &Path, parents: &Parents) -> bool {
    let is_of_interest = |line: String| serde_json::from_str::<Map<_, _>>(&line).is_ok() || parents.is_anyone_in(&line);
    split_name(file).is_some_and(|(_, extension)| extension != ".log" || first_lines(file).any(is_of_interest))
}

/// Returns the `tables` of a map for these files of a folder. It is empty if none can be tied to a person.
pub fn draft(folder: &Path, files: &[PathBuf], parents: &Parents) -> Map<String, Value> {
    let subfolders = if files.iter().all(|file| file.parent() == Some(folder)) { "" } else { "**/" };
    let mut by_key = BTreeMap::<_, Vec<_>>::new();
    for file in files {
        let Some((stem, extension)) = split_name(file) else { continue };
        // What follows the first digit is a date, a number or an id. The rest may not name a person either.
        let start = stem.split(|letter: char| letter.is_ascii_digit()).next().unwrap_or_default();
        let key = match start {
            _ if may_contain_id(stem) && !is_impersonal(start) => format!("*{extension}*"),
            _ if start == stem => format!("{stem}{extension}*"),
            _ => format!("{start}*{extension}*"),
        };
        by_key.entry(key).or_default().push(file);
    }
    // Keys may not overlap, so one that takes every file takes them all.
    if let Some(widest) = by_key.keys().find(|key| key.starts_with('*')).cloned() {
        let ending = widest.trim_matches('*');
        let all = by_key.extract_if(.., |key, _| key.contains(ending)).flat_map(|(_, files)| files).collect();
        by_key.insert(widest, all);
    }
    let mut tables = Map::new();
    for (key, files) in by_key {
        let mut fields = Fields::new();
        files.iter().take(MOST_FILES_READ).for_each(|file| sample(file, &mut fields));
        let Some(table) = table_for(&format!("{subfolders}{key}"), &fields, parents) else { continue };
        let stem = key.split(['*', '.']).next().unwrap_or_default().trim_end_matches(['-', '_']);
        let stem = if !stem.is_empty() && is_impersonal(stem) { stem } else { "lines" };
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let name = [stem.to_owned()].into_iter().chain(numbered).find(|name| !tables.contains_key(name));
        tables.insert(name.unwrap_or_default(), table);
    }
    tables
}

/// A file that cannot be read has no lines. Attaching its folder says why.
fn first_lines(path: &Path) -> impl Iterator<Item = String> {
    let is_packed = path.extension().is_some_and(|extension| extension == "gz");
    File::open(path).into_iter().flat_map(move |file| {
        let reader: Box<dyn Read> = if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let lines = BufReader::new(reader.take(MOST_BYTES_READ)).lines().map_while(Result::ok);
        lines.map(|line| line.trim_start_matches('\u{feff}').to_owned())
    })
}

fn sample(path: &Path, fields: &mut Fields) {
    for record in first_lines(path).filter_map(|line| serde_json::from_str(&line).ok()) {
        add_values(&record, &mut Vec::new(), fields);
    }
}

fn add_values(value: &Value, path: &mut Vec<String>, fields: &mut Fields) {
    let text = match value {
        Value::Object(members) if path.len() < MOST_DEPTH => {
            for (name, member) in members {
                path.push(name.clone());
                add_values(member, path, fields);
                path.pop();
            }
            return;
        }
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::Number(number) => number.to_string(),
        _ => return,
    };
    let values = fields.entry(path.clone()).or_default();
    if values.len() < MOST_VALUES {
        values.insert(text);
    }
}

fn table_for(key: &str, fields: &Fields, parents: &Parents) -> Option<Value> {
    let of_people = fields.iter().filter(|(_, values)| parents.are_people(values).unwrap_or(true));
    let owners = BTreeSet::from_iter(of_people.filter_map(|(path, _)| Some((rank_as_owner(path)?, path))));
    let mut owners = owners.into_iter().map(|(_, path)| path);
    let may_be_session = |(_, values): &(_, &BTreeSet<String>)| {
        parents.are_people(values) != Some(true)
            && values.iter().all(|value| is_distinctive(value) && StoredTime::read(value, None).is_none())
    };
    let fits =
        fields.iter().filter(may_be_session).filter_map(|(path, values)| Some((path, parents.best_fit(values)?)));
    let edge = fits.max_by_key(|(_, fit)| fit.matched);

    let mut table = json!({"key": key, "records": "lines"});
    let mut reviews = Vec::new();
    if let Some(path) = owners.next() {
        table["owner"] = written(path);
        reviews.push(format!("{} is taken to say whose a line is", quoted(&path.join("."))));
        reviews.extend(owners.map(|other| format!("{} names a person too", quoted(&other.join(".")))));
    }
    if let Some((path, fit)) = edge {
        table["owned_via"] = json!({"field": written(path), "from": fit.from});
        reviews.push(fit.review(&format!("values of {}", quoted(&path.join(".")))));
    }
    if let Some(time) = TIME_FIELDS.iter().find(|name| fields.contains_key(&vec![(**name).to_owned()])) {
        table["time"] = json!(time);
    }
    table["review"] = json!(reviews.join("; "));
    (!reviews.is_empty()).then_some(table)
}

/// Ranks a field by its name: the lower, the likelier that it names a line's owner. `None` if it does not name one.
fn rank_as_owner(path: &[String]) -> Option<impl Ord + use<>> {
    // A name with dots, as in `user.id`, has its container in it.
    let names = Vec::from_iter(path.iter().flat_map(|name| name.split('.')));
    let (container, name) = match names[..] {
        [.., container, name] => (container, name),
        _ => ("", names.first().copied().unwrap_or_default()),
    };
    let is_about = |word: &&str| [name, container].iter().any(|name| name.to_lowercase().starts_with(word));
    let word = OWNER_WORDS.iter().position(is_about).filter(|_| names_person(container, name))?;
    Some((word, !names_identifier(name), path.len()))
}

/// A field's path as a map has it.
fn written(path: &[String]) -> Value {
    if path.iter().any(|name| name.contains('.')) { json!(path) } else { json!(path.join(".")) }
}
