//! Reads libpq's service files, in which a name stands for a set of connection settings.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result, bail, ensure};

use super::address::invalid;
use super::settings;
use crate::base::text::quoted;

/// Where Debian's libpq looks for the machine's own service file.
const SYSTEM_FOLDER: &str = "/etc/postgresql-common";

/// Returns the settings of the first service with this name. They may include a password.
pub fn read(name: &str) -> Result<BTreeMap<String, String>> {
    let own = env::var_os("PGSERVICEFILE").map(PathBuf::from);
    let own = own.or_else(|| Some(env::home_dir()?.join(".pg_service.conf")).filter(|path| path.exists()));
    let system = PathBuf::from(env::var_os("PGSYSCONFDIR").unwrap_or(SYSTEM_FOLDER.into())).join("pg_service.conf");
    for path in own.into_iter().chain(Some(system).filter(|path| path.exists())) {
        let text = fs::read_to_string(&path).with_context(|| format!("cannot read {}", path.display()))?;
        if let Some(settings) = section(&text, name).with_context(|| path.display().to_string())? {
            return Ok(settings);
        }
    }
    bail!(invalid(format!("no service file defines the service {}", quoted(name))))
}

fn section(text: &str, name: &str) -> Result<Option<BTreeMap<String, String>>> {
    let heading = format!("[{name}]");
    let mut lines = text.lines().map(str::trim).zip(1..);
    if !lines.any(|(line, _)| line.starts_with(&heading)) {
        return Ok(None);
    }
    let mut found = BTreeMap::new();
    for (line, number) in lines.take_while(|(line, _)| !line.starts_with('[')) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        // The error does not quote the line, which may hold a password.
        let unknown = || invalid(format!("line {number} of the service file is no setting that forgetctl knows"));
        let (key, value) = line.split_once('=').ok_or_else(unknown)?;
        ensure!(key == "password" || (key != "service" && settings::find(key).is_some()), unknown());
        found.entry(key.to_owned()).or_insert_with(|| value.to_owned());
    }
    Ok(Some(found))
}
