//! Attaching and removing stores.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::audit::Writer;
use crate::base::error::{Failure, Kind};
use crate::base::files::length_of;
use crate::base::files::locate;
use crate::base::text::quoted;
use crate::ledger::attachments::{self, Attachment};
use crate::ledger::projects;
use crate::proof::entry::Event;
use crate::stores::map::Preset;
use crate::stores::{Store, TableCoverage};

const LONGEST_NAME: usize = 64;

pub struct NewStore<'a> {
    pub name: &'a str,
    pub path: &'a Path,
    pub preset: Option<Preset>,
    pub pattern: Option<String>,
    pub map: Option<String>,
}

fn invalid(field: &str, problem: String) -> Failure {
    Kind::InvalidInput.because(problem).field(field)
}

/// Adding a store again replaces its map, or binds it to a ledger that has moved.
pub fn add(writer: &Writer, project: Option<&str>, new: NewStore<'_>) -> Result<(Attachment, Vec<TableCoverage>)> {
    let NewStore { name, path, preset, pattern, map } = new;
    let is_plain = (1..=LONGEST_NAME).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    ensure!(
        is_plain,
        invalid(
            "name",
            format!("a store's name is 1 to {LONGEST_NAME} letters, digits, - and _, not {}", quoted(name))
        )
    );
    ensure!(
        path.is_file() && length_of(path) > 0,
        invalid("path", format!("there is no SQLite database at {}", path.display()))
    );
    let (ledger, path) = (&writer.ledger, locate(path)?);
    ensure!(path != ledger.path, invalid("path", "the ledger cannot be its own store".to_owned()));
    let text = |path: &Path| {
        path.to_str()
            .map(str::to_owned)
            .ok_or_else(|| invalid("path", format!("the path {} is not UTF-8", path.display())))
    };

    writer.commit(|change| {
        let earlier = attachments::find(change.db, name)?;
        let project_id = projects::chosen(change.db, project.or(earlier.as_ref().map(|store| &*store.project_id)))?;
        let preset = preset.map(|preset| preset.to_string());
        let store = Attachment {
            name: name.to_owned(),
            project_id,
            path: text(&path)?,
            preset,
            pattern,
            map,
            ledger_path: text(&ledger.path)?,
        };
        if let Some(earlier) = earlier.filter(|earlier| earlier.is_bound_to(ledger)) {
            let message =
                format!("the store {name} is {}, in the project {}", earlier.path, quoted(&earlier.project_id));
            let is_same = (&earlier.path, &earlier.project_id) == (&store.path, &store.project_id);
            ensure!(
                is_same,
                invalid("name", message).hint("choose another name, or `forgetctl store remove` it first")
            );
        }
        let tables = Store::open_for_reading(ledger, &store)?.try_map()?;
        projects::remember(change.db, &store.project_id)?;
        attachments::save(change.db, &store)?;
        change.record(Event::Store {
            name: store.name.clone(),
            project_id: store.project_id.clone(),
            attached: true,
        })?;
        Ok((store, tables))
    })
}

pub fn remove(writer: &Writer, name: &str) -> Result<Attachment> {
    writer.commit(|change| {
        let store = attachments::get(change.db, name)?;
        attachments::remove(change.db, name)?;
        change.record(Event::Store {
            name: store.name.clone(),
            project_id: store.project_id.clone(),
            attached: false,
        })?;
        Ok(store)
    })
}
