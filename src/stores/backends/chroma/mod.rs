//! Stores that are the folder of Chroma's persistent client: one SQLite file, and an index for each collection.
//!
//! An erasure deletes records as Chroma itself would, in one transaction. Its scrub removes the vectors.

mod catalog;
mod cosine;
mod current;
mod index;
mod index_folders;
mod processes;
mod queue;
mod rebuild;
mod records;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::Connection;

use self::catalog::Segments;
use self::current::CurrentVectors;
use self::processes::Use;
use crate::base::error::Kind;
use crate::base::text::quoted;
use crate::proof::receipt::StoreNote;
use crate::scan::Scan;
use crate::sqlite_file::scrub::{self, Method, Report};
use crate::sqlite_file::{self, Query};
use crate::stores::api::row::{Row, Rows};
use crate::stores::api::session::{Commit, Content, Purpose};
use crate::stores::map::preset::Preset;
use crate::stores::records::folder::{self, Collection, Folder, Record, key_of};

const DATABASE: &str = "chroma.sqlite3";

pub struct Chroma {
    folder: PathBuf,
    db: Connection,
    collections: BTreeMap<String, (Segments, CurrentVectors)>,
    erasure: Option<Purpose>,
    is_known_to_be_stopped: bool,
}

impl Chroma {
    fn collection_of(&self, row: &Row) -> Result<&(Segments, CurrentVectors)> {
        self.collections.get(&*row.table).with_context(|| format!("there is no collection {}", quoted(&row.table)))
    }
}

/// Returns whether it is certain that no Chroma runs.
fn require_erasable(db: &Connection, folder: &Path) -> Result<bool> {
    let database = folder.join(DATABASE);
    let indexes = index_folders::list(folder)?;
    sqlite_file::require_safe_to_write(db, &database)?;
    indexes.iter().try_for_each(|index| index.require_removable())?;
    let files: Vec<_> = indexes.into_iter().flat_map(|index| index.files).chain([database]).collect();
    match processes::use_of(&files, Path::new("/proc")) {
        Use::By(process) => bail!(
            "the process {process} has {} open, and Chroma would write its index back from memory; stop it first",
            folder.display()
        ),
        unused => Ok(unused == Use::None),
    }
}

impl Folder for Chroma {
    const SCHEME: &str = "chroma:";
    const PRESETS: &[Preset] = &[Preset::Chroma, Preset::Mem0];

    fn is_at(folder: &Path) -> bool {
        folder.join(DATABASE).is_file()
    }

    fn fitting_preset(folder: &Path) -> Result<Option<Preset>> {
        let db = sqlite_file::open_untouched(&folder.join(DATABASE), Duration::from_secs(1))?;
        let sql = "SELECT 1 FROM collections WHERE name = 'mem0' OR 2 = (
                       SELECT count(*) FROM embedding_metadata WHERE key IN ('data', 'hash') AND id IN (
                           SELECT (SELECT id FROM embeddings WHERE segment_id = segments.id LIMIT 1)
                           FROM segments WHERE collection = collections.id))";
        if db.any(sql, [])? {
            return Ok(Some(Preset::Mem0));
        }
        ensure!(
            db.any("SELECT 1 FROM embeddings", [])?,
            Kind::Usage
                .because("it has no record yet to tell whether mem0 writes it")
                .hint("name --preset mem0 or --preset chroma")
        );
        Ok(Some(Preset::Chroma))
    }

    fn open(folder: &Path, erasure: Option<Purpose>, wait: Duration) -> Result<Self> {
        let file = folder.join(DATABASE);
        let (db, begin) = match erasure {
            // A Chroma that starts after the look for one can then read nothing until the commit.
            Some(Purpose::Real) => (sqlite_file::open(&file, wait)?, "BEGIN EXCLUSIVE"),
            _ => (sqlite_file::open_untouched(&file, wait)?, "BEGIN"),
        };
        // Temporary tables would hold ids, which must reach no file.
        db.execute_batch(&format!("PRAGMA temp_store = MEMORY; {begin}"))?;
        catalog::require_known_format(&db, &file)?;
        let is_known_to_be_stopped = erasure.is_some() && require_erasable(&db, folder)?;
        let mut collections = BTreeMap::new();
        for (name, segments) in catalog::collections(&db)? {
            // Until its first vector a collection applies nothing, and its queue can hold no record.
            if erasure.is_some() && segments.dimension.is_some() {
                queue::require_applied(&db, &segments)?;
            }
            let vectors = CurrentVectors::find(&db, folder, &segments)?;
            collections.insert(name, (segments, vectors));
        }
        Ok(Self { folder: folder.to_owned(), db, collections, erasure, is_known_to_be_stopped })
    }

    fn scrub(folder: &Path, method: Method, wait: Duration) -> Result<Vec<Report>> {
        Self::open(folder, Some(Purpose::Real), wait)?.rebuild()?;
        Ok(vec![scrub::scrub_file(&folder.join(DATABASE), method, wait, &BTreeSet::new())?])
    }

    fn scan_files(folder: &Path, scan: &mut Scan) -> Result<()> {
        scan.database(&folder.join(DATABASE));
        let files = index_folders::list(folder)?.into_iter().flat_map(|index| index.files);
        files.filter(|file| file.is_file()).for_each(|file| scan.plain_file(&file));
        Ok(())
    }

    fn collections(&self) -> Vec<&Collection> {
        self.collections.values().map(|(segments, _)| &segments.collection).collect()
    }

    fn uncovered(&self) -> Result<Vec<String>> {
        catalog::other_tables_with_rows(&self.db)
    }

    fn notes(&self) -> Vec<StoreNote> {
        let unchecked = (!self.is_known_to_be_stopped).then_some(StoreNote::RunningNotChecked);
        [StoreNote::IndexesRebuilt].into_iter().chain(unchecked).collect()
    }

    fn each_record(&self, visit: &mut dyn FnMut(Record) -> Result<()>) -> Result<()> {
        self.collections.values().try_for_each(|(segments, _)| {
            records::each(&self.db, segments, |number, id| {
                let row = folder::row(&segments.collection.name, id);
                visit(Record { row, id: id.to_owned(), metadata: records::metadata(&self.db, number)? })
            })
        })
    }

    fn each_content(&self, rows: &Rows, visit: &mut dyn FnMut(&Row, Content) -> Result<()>) -> Result<()> {
        rows.iter().try_for_each(|row| {
            let db = &self.db;
            let (segments, vectors) = self.collection_of(row)?;
            let id = key_of(row)?;
            let metadata = records::metadata(db, records::number(db, segments, id)?)?;
            visit(row, records::content(id, metadata, vectors.get(db, segments, id)?))
        })
    }

    fn delete(&self, rows: &Rows) -> Result<()> {
        let db = &self.db;
        // Nothing goes unless the scrub will be able to keep all that stays.
        for (segments, vectors) in self.collections.values() {
            records::each(db, segments, |_, id| {
                let stays = !rows.contains(&folder::row(&segments.collection.name, id));
                if stays { vectors.require(db, segments, id).map(drop) } else { Ok(()) }
            })?;
        }
        if self.erasure != Some(Purpose::Real) {
            return Ok(());
        }
        rows.iter().try_for_each(|row| {
            let (segments, _) = self.collection_of(row)?;
            let id = key_of(row)?;
            records::delete(db, records::number(db, segments, id)?)?;
            queue::push(db, segments, id, None)
        })
    }

    fn commit(self) -> Result<Commit> {
        super::sqlite::commit(&self.db)
    }
}
