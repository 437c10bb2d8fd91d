//! Stores that are the folder of qdrant-client's local mode: an SQLite file of points for each collection.

mod erase;
mod layout;
mod lock;
mod point;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use nix::fcntl::Flock;
use rusqlite::Connection;

use self::layout::{Meta, Storage};
use self::point::Point;
use crate::base::error::Kind;
use crate::base::files::locate;
use crate::base::text::quoted;
use crate::proof::receipt::StoreNote;
use crate::scan::Scan;
use crate::sqlite_file::scrub::{self, Method, Report};
use crate::sqlite_file::{self, Query};
use crate::stores::api::row::{Row, Rows, by_table};
use crate::stores::api::session::{Commit, Content, Purpose};
use crate::stores::map::preset::Preset;
use crate::stores::records::folder::{self, Collection, Folder, Record, key_of};

/// The folder has no mark of its version, so this stands for one.
const SCHEMA: &str = "CREATE TABLE points (id TEXT PRIMARY KEY, point BLOB)";

pub struct Qdrant {
    storages: Vec<Storage>,
    erasure: Option<Purpose>,
    wait: Duration,
    transaction: OnceCell<Connection>,
    /// Declared last, so that it outlasts the transaction.
    lock: Option<Flock<File>>,
}

impl Qdrant {
    /// A file is open only while it is read, since there may be thousands.
    fn connect(&self, storage: &Storage) -> Result<Connection> {
        let db = match self.erasure {
            // This also rolls back what a killed erasure left.
            Some(Purpose::Real) => sqlite_file::open(&storage.file, self.wait)?,
            _ => sqlite_file::open_untouched(&storage.file, self.wait)?,
        };
        let sql = "SELECT sql FROM sqlite_schema WHERE sql NOT NULL AND substr(name, 1, 7) != 'sqlite_'";
        ensure!(
            db.column::<String>(sql, [])? == [SCHEMA],
            Kind::InvalidInput.because(format!(
                "{} is in a format that forgetctl does not know; it knows that of qdrant-client 1.21",
                storage.file.display()
            ))
        );
        if self.erasure.is_some() {
            sqlite_file::require_safe_to_write(&db, &storage.file)?;
        }
        Ok(db)
    }

    fn storage(&self, name: &str) -> Result<&Storage> {
        let found = self.storages.iter().find(|storage| &*storage.collection.name == name);
        found.with_context(|| format!("there is no collection {}", quoted(name)))
    }

    fn is_mem0s(&self, storage: &Storage) -> Result<bool> {
        let first = self.connect(storage)?.row("SELECT point FROM points", [], |row| row.get::<_, Vec<u8>>(0))?;
        Ok(match first {
            Some(bytes) => {
                let payload = Point::read(&bytes)?.payload;
                payload.get("data").is_some() && payload.get("hash").is_some()
            }
            None => storage.collection.name.starts_with("mem0"),
        })
    }
}

fn read_point(storage: &Storage, bytes: &[u8]) -> Result<Point> {
    Point::read(bytes).with_context(|| format!("cannot read a point in {}", storage.file.display()))
}

impl Folder for Qdrant {
    const SCHEME: &str = "qdrant:";
    const PRESETS: &[Preset] = &[Preset::Mem0];

    fn is_at(folder: &Path) -> bool {
        Meta::read(folder).is_ok()
    }

    fn fitting_preset(folder: &Path) -> Result<Option<Preset>> {
        let qdrant = Self::open(folder, None, Duration::ZERO)?;
        let are_mem0s = qdrant.storages.iter().map(|storage| qdrant.is_mem0s(storage)).collect::<Result<Vec<_>>>()?;
        Ok(are_mem0s.contains(&true).then_some(Preset::Mem0))
    }

    fn open(folder: &Path, erasure: Option<Purpose>, wait: Duration) -> Result<Self> {
        let folder = locate(folder)?;
        let lock = if erasure.is_some() { lock::take(&folder)? } else { None };
        Ok(Self { storages: layout::storages(&folder)?, erasure, wait, transaction: OnceCell::new(), lock })
    }

    /// A client that has started since the erasure knows nothing of the deleted points, so it may run.
    fn scrub(folder: &Path, method: Method, wait: Duration) -> Result<Vec<Report>> {
        let storages = layout::storages(folder)?;
        storages.iter().map(|storage| scrub::scrub_file(&storage.file, method, wait, &BTreeSet::new())).collect()
    }

    fn scan_files(folder: &Path, scan: &mut Scan) -> Result<()> {
        scan.plain_file(&folder.join(layout::META));
        for file in layout::files(folder)? {
            if layout::is_storage(&file) { scan.database(&file) } else { scan.plain_file(&file) }
        }
        Ok(())
    }

    fn collections(&self) -> Vec<&Collection> {
        self.storages.iter().map(|storage| &storage.collection).collect()
    }

    fn uncovered(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn notes(&self) -> Vec<StoreNote> {
        Vec::from_iter(self.lock.is_none().then_some(StoreNote::RunningNotChecked))
    }

    fn each_record(&self, visit: &mut dyn FnMut(Record) -> Result<()>) -> Result<()> {
        self.storages.iter().try_for_each(|storage| {
            self.connect(storage)?.each("SELECT id, CAST(coalesce(point, '') AS BLOB) FROM points", [], |row| {
                let Point { id, payload, .. } = read_point(storage, row.get_ref(1)?.as_bytes()?)?;
                let row = folder::row(&storage.collection.name, row.get_ref(0)?.as_str()?);
                visit(Record { row, id, metadata: payload })
            })
        })
    }

    fn each_content(&self, rows: &Rows, visit: &mut dyn FnMut(&Row, Content) -> Result<()>) -> Result<()> {
        for (name, rows) in by_table(rows) {
            let storage = self.storage(name)?;
            let db = self.connect(storage)?;
            for row in rows {
                let bytes = db.row("SELECT point FROM points WHERE id = ?1", [key_of(row)?], |row| row.get(0))?;
                let bytes: Vec<u8> = bytes.context("a point went while it was being read")?;
                visit(row, read_point(storage, &bytes)?.into_content())?;
            }
        }
        Ok(())
    }

    fn delete(&self, rows: &Rows) -> Result<()> {
        let groups = by_table(rows);
        let files = groups.keys().map(|name| Ok(&self.storage(name)?.file)).collect::<Result<Vec<_>>>()?;
        match erase::join(files.into_iter(), self.wait)? {
            Some(db) if self.erasure == Some(Purpose::Real) => {
                erase::delete(&db, groups.values())?;
                self.transaction.set(db).map_err(|_| anyhow!("an erasure is already open"))
            }
            _ => Ok(()),
        }
    }

    fn commit(self) -> Result<Commit> {
        self.transaction.get().map_or(Ok(Commit::Done), super::sqlite::commit)
    }
}
