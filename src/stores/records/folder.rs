//! What differs between the libraries that keep collections of vectors in a folder.

use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, bail};

use super::value::Value;
use crate::proof::receipt::StoreNote;
use crate::scan::Scan;
use crate::sqlite_file::scrub::{Method, Report};
use crate::stores::api::row::{KeyPart, Row, Rows};
use crate::stores::api::session::{Commit, Content, Purpose};
use crate::stores::map::preset::Preset;

/// One library's folder, open for reading or for an erasure.
pub trait Folder: Sized + 'static {
    /// Stands before the path in a store's address, so that its kind is known without the folder.
    const SCHEME: &str;
    const PRESETS: &[Preset];

    /// Whether the folder is this library's, in any version.
    fn is_at(folder: &Path) -> bool;

    /// Reads no more than a record of each collection.
    fn fitting_preset(folder: &Path) -> Result<Option<Preset>>;

    /// Refuses an unknown format. For an erasure it also refuses a folder that is in use or cannot be written.
    fn open(folder: &Path, erasure: Option<Purpose>, wait: Duration) -> Result<Self>;

    fn scrub(folder: &Path, method: Method, wait: Duration) -> Result<Vec<Report>>;

    /// Searches the bytes of the library's files, whether or not their format is known.
    fn scan_files(folder: &Path, scan: &mut Scan) -> Result<()>;

    fn collections(&self) -> Vec<&Collection>;

    /// Tables with rows that are not the library's own.
    fn uncovered(&self) -> Result<Vec<String>>;

    fn notes(&self) -> Vec<StoreNote>;

    fn each_record(&self, visit: &mut dyn FnMut(Record) -> Result<()>) -> Result<()>;

    /// With the vectors.
    fn each_content(&self, rows: &Rows, visit: &mut dyn FnMut(&Row, Content) -> Result<()>) -> Result<()>;

    /// A rehearsal only checks that it could.
    fn delete(&self, rows: &Rows) -> Result<()>;

    fn commit(self) -> Result<Commit>;
}

pub struct Collection {
    pub name: Rc<str>,
    /// What the application wrote of the collection itself: names, metadata, and the names of keys.
    pub labels: Vec<String>,
}

pub struct Record {
    pub row: Row,
    /// As the library spells it.
    pub id: String,
    pub metadata: Value,
}

/// `key` is what the library finds the record by.
pub fn row(collection: &Rc<str>, key: &str) -> Row {
    Row { table: collection.clone(), key: [KeyPart::Text(key.as_bytes().into())].into_iter().collect() }
}

pub fn key_of(row: &Row) -> Result<&str> {
    let [KeyPart::Text(key)] = &*row.key else { bail!("a row is not a record of a collection") };
    Ok(str::from_utf8(key)?)
}
