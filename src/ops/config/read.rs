//! Reads a configuration file, and remembers the line of each key so that any later error can name it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::Deserialize;
use toml::Spanned;

use super::file::{Config, MapSource, StoreEntry};
use crate::base::error::{Failure, Kind};
use crate::base::input::{self, MIB};
use crate::base::text::quoted;
use crate::ledger::attachments::{MANUAL_SCHEME, Settings};
use crate::ops::attach::NewStore;
use crate::stores::{Options, PROGRAM_SCHEME, is_server_address, registry};

const LARGEST_FILE: usize = 4 * MIB;

pub struct ConfigFile {
    pub config: Config,
    name: String,
    /// The folder that the file's paths are relative to.
    folder: PathBuf,
    text: String,
    keys: Keys,
}

/// The file once more, with the position of each key.
#[derive(Deserialize)]
struct Keys {
    #[serde(default)]
    stores: BTreeMap<Spanned<String>, BTreeMap<Spanned<String>, toml::Value>>,
    #[serde(default)]
    policies: BTreeMap<Spanned<String>, toml::Value>,
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self> {
        let text = input::read_text(path, LARGEST_FILE)?;
        let name = input::name(path);
        // The library's own message quotes the line, which may hold a password.
        let malformed = |error: toml::de::Error| {
            let line = line_at(&text, error.span().unwrap_or_default().start);
            Kind::InvalidInput.because(format!("{name}, line {line}: {}", error.message()))
        };
        let config = toml::from_str(&text).map_err(malformed)?;
        let keys = toml::from_str(&text).map_err(malformed)?;
        let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        Ok(Self { config, name, folder, text, keys })
    }

    /// Returns what `store add` would be given for an entry. `address` is where the result keeps the store's address.
    pub fn new_store<'a>(&self, name: &'a str, entry: &StoreEntry, address: &'a mut String) -> Result<NewStore<'a>> {
        let invalid = |field: &str, problem: &str| Kind::InvalidInput.because(problem).field(field);
        let options = self.options_of(name)?;
        if [entry.preset.is_some(), entry.map.is_some(), entry.unmapped]
            .into_iter()
            .filter(|&is_given| is_given)
            .count()
            > 1
        {
            bail!(invalid("map", "it may have only one of preset, map and unmapped"));
        }
        if entry.unmapped && (entry.pattern.is_some() || entry.owned_via.is_some() || entry.search == Some(false)) {
            bail!(invalid("unmapped", "an unmapped store is only searched, and takes no pattern, owned_via or search"));
        }
        *address = match (&entry.path, &entry.program, &entry.manual) {
            (Some(path), None, None) => self.resolve("path", path)?,
            (None, Some(program), None) => format!("{PROGRAM_SCHEME}{}", self.resolve("program", program)?),
            (None, None, Some(text)) => format!("{MANUAL_SCHEME}{text}"),
            _ => bail!(invalid("path", "it needs exactly one of path, program and manual")),
        };
        let map = match &entry.map {
            Some(MapSource::Path(path)) => Some(input::read_text(Path::new(&self.resolve("map", path)?), MIB)?),
            Some(MapSource::Inline(map)) => Some(serde_json::to_string(map)?),
            None => None,
        };
        let history = entry.history.as_ref().map(|path| self.resolve("history", path)).transpose()?;
        Ok(NewStore {
            name,
            path: address,
            preset: entry.preset.clone(),
            options,
            pattern: entry.pattern.clone(),
            map,
            history: history.map(PathBuf::from),
            settings: Settings {
                unmapped: entry.unmapped,
                no_search: entry.search == Some(false),
                same_ids_as: entry.same_ids_as.clone(),
                owned_via: entry.owned_via.clone(),
                label: entry.label.clone(),
                ..Settings::default()
            },
        })
    }

    /// Reads the keys that belong to a kind of store, and refuses any other unknown key.
    fn options_of(&self, store: &str) -> Result<Options> {
        let specs = registry::options();
        let mut options = Options::new();
        for (key, value) in self.keys.stores.get(store).into_iter().flatten() {
            let key = key.get_ref();
            if StoreEntry::KEYS.contains(&&**key) {
                continue;
            }
            let invalid = |problem: String| Kind::InvalidInput.because(problem).field(key);
            let Some(spec) = specs.iter().find(|spec| option_key(spec.name) == *key) else {
                let own = StoreEntry::KEYS.iter().map(|&key| key.to_owned());
                let known = Vec::from_iter(own.chain(specs.iter().map(|spec| option_key(spec.name)))).join(", ");
                bail!(
                    invalid(format!("{} is not a key of a store", quoted(key))).hint(format!("the keys are {known}"))
                );
            };
            let Some(value) = value.as_str() else { bail!(invalid(format!("{key} must be a string"))) };
            let value = expand(key, value)?;
            if !spec.choices.is_empty() && !spec.choices.contains(&&*value) {
                bail!(invalid(format!("{key} must be one of {}", spec.choices.join(", "))));
            }
            options.insert(spec.name, value);
        }
        Ok(options)
    }

    /// Fills in a path's variables, and makes it relative to the file. An address of a server stays as it is.
    fn resolve(&self, key: &str, path: &str) -> Result<String> {
        let path = expand(key, path)?;
        registry::refuse_credentials(&path).map_err(|error| Failure::of(&error).field(key))?;
        let joined = self.folder.join(&path);
        Ok(if is_server_address(&path) && !joined.exists() { path } else { joined.to_string_lossy().into_owned() })
    }

    /// Puts the file, the line and the store before an error. The line is that of the key at fault, if there is one.
    pub fn in_store(&self, store: &str, error: &anyhow::Error) -> Failure {
        let failure = Failure::of(error);
        let Some((header, keys)) = self.keys.stores.get_key_value(store) else { return failure };
        let key = failure.field.as_deref().and_then(|field| keys.get_key_value(field));
        self.at(key.map_or(header, |(key, _)| key), &format!("the store {}", quoted(store)), failure)
    }

    pub fn in_policy(&self, policy: &str, error: &anyhow::Error) -> Failure {
        let failure = Failure::of(error);
        match self.keys.policies.get_key_value(policy) {
            Some((key, _)) => self.at(key, &format!("the policy {}", quoted(policy)), failure),
            None => failure,
        }
    }

    fn at(&self, key: &Spanned<String>, what: &str, failure: Failure) -> Failure {
        let line = line_at(&self.text, key.span().start);
        Failure { message: format!("{}, line {line}: {what}: {}", self.name, failure.message), ..failure }
    }
}

/// The key for an option of `store add`.
pub fn option_key(option: &str) -> String {
    option.replace('-', "_")
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1
}

/// Replaces each `${NAME}` with that variable of the environment. `$${` stands for `${` itself.
fn expand(key: &str, text: &str) -> Result<String, Failure> {
    let invalid = |problem: String| Kind::InvalidInput.because(problem).field(key);
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        expanded += before;
        if before.ends_with('$') {
            expanded.push('{');
            rest = after;
            continue;
        }
        let (name, after) = after.split_once('}').ok_or_else(|| invalid(format!("{key} has a ${{ without its }}")))?;
        // An empty variable would turn `${DATA}/uploads` into another folder.
        let value = std::env::var(name).ok().filter(|value| !value.is_empty());
        expanded += &value.ok_or_else(|| invalid(format!("the variable {} is not set", quoted(name))))?;
        rest = after;
    }
    Ok(expanded + rest)
}

/// Writes a text so that `expand` returns it unchanged.
pub fn literal(text: &str) -> String {
    text.replace("${", "$${")
}
