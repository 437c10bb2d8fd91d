//! Decides which table each file of a folder belongs to.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, bail, ensure};

use super::packing::Packing;
use super::record::Source;
use super::tree::{Root, Tree};
use crate::base::text::{quoted, unpadded};
use crate::stores::map::invalid;
use crate::stores::map::key_template::KeyFields;
use crate::stores::map::records::RecordFormat;
use crate::stores::records::mapped::Table;

pub struct Layout {
    pub tree: Tree,
    /// For each table's place: its files, with the fields of their keys.
    files: HashMap<Rc<str>, BTreeMap<String, KeyFields>>,
    /// The files that fit no table.
    unmapped: Vec<String>,
}

/// A table that a file fits.
struct Fit<'t> {
    table: &'t Table,
    /// How much of the path its key spells out.
    precision: usize,
    fields: KeyFields,
}

/// Refuses a table that cannot describe files in a folder.
pub fn check_table(table: &Table) -> Result<()> {
    let name = quoted(&table.name);
    ensure!(!table.keys().is_empty(), invalid(format!("the table {name} needs a \"key\" that says which files it is")));
    for key in table.keys() {
        ensure!(
            key.text().split('/').all(|segment| !["", ".", ".."].contains(&segment)),
            invalid(format!("the \"key\" of the table {name} is not a plain path inside the folder"))
                .hint("write it as users/{subject}/**, with no \"..\" and no slash at either end")
        );
    }
    Ok(())
}

impl Layout {
    pub fn read(root: &Root, tables: &[Rc<Table>]) -> Result<Self> {
        let tree = Tree::read(&root.path);
        let mut files = HashMap::<_, BTreeMap<_, _>>::new();
        let mut unmapped = Vec::new();
        let linked = targets_of_owned_links(root, &tree, tables)?;
        for path in tree.files.keys() {
            let mut fits = best_fits(path, tables)?;
            if Path::new(path).ancestors().any(|path| linked.contains(path)) {
                fits.clear();
            }
            if fits.iter().any(|fit| fit.table.format != RecordFormat::File)
                && let Some(file) = root.read(path)?
                && Packing::of(&file)? == Packing::Other
            {
                fits.clear();
            }
            fits.retain(|fit| fit.table.rule.begins_with.as_ref().is_none_or(|text| may_begin_with(root, path, text)));
            if fits.is_empty() {
                unmapped.push(path.clone());
            }
            for Fit { table, fields, .. } in fits {
                files.entry(table.place.clone()).or_default().insert(path.clone(), fields);
            }
        }
        Ok(Self { tree, files, unmapped })
    }

    pub fn sources<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = Source<'a>> {
        let files = self.files.get(&table.place).into_iter().flatten();
        files.map(|(path, key_fields)| Source { place: &table.place, path, key_fields })
    }

    pub fn source<'a>(&'a self, table: &'a Table, path: &str) -> Option<Source<'a>> {
        let (path, key_fields) = self.files.get(&table.place)?.get_key_value(path)?;
        Some(Source { place: &table.place, path, key_fields })
    }

    pub fn unmapped_files(&self) -> impl Iterator<Item = &Path> {
        self.unmapped.iter().map(Path::new).chain(self.tree.unnamed.iter().map(|path| &**path))
    }

    /// Whether any file that is not empty fits no table.
    pub fn has_unmapped_data(&self) -> bool {
        !self.tree.unnamed.is_empty() || self.unmapped.iter().any(|path| self.tree.files[path].length > 0)
    }
}

/// An empty file may be about to be written, and one that cannot be read fails when its record is.
fn may_begin_with(root: &Root, path: &str, text: &str) -> bool {
    const ROOM_FOR_SPACES: usize = 64;
    let mut start = Vec::new();
    if let Ok(Some(file)) = root.read(path) {
        _ = file.take((text.len() + ROOM_FOR_SPACES) as u64).read_to_end(&mut start);
    }
    let start = String::from_utf8_lossy(&start);
    unpadded(&start).is_empty() || unpadded(&start).starts_with(text)
}

/// Returns the targets of the symbolic links that a parent's row may name. Such a target may be a person's file, but
/// links are not followed, so its owner is unknown and it belongs to no table.
fn targets_of_owned_links<'t>(root: &Root, tree: &'t Tree, tables: &[Rc<Table>]) -> Result<HashSet<&'t Path>> {
    let is_owned_file = |fit: &Fit<'_>| fit.table.format == RecordFormat::File && fit.table.inherited.is_some();
    let mut targets = HashSet::new();
    for (path, target) in &tree.links {
        if best_fits(path, tables)?.iter().any(is_owned_file) {
            targets.extend(target.as_ref().and_then(|target| target.strip_prefix(&root.path).ok()));
        }
    }
    Ok(targets)
}

/// Of the tables that a file fits, the one whose key spells out most of its path has it. Several tables share a file
/// only if they are the same records, or different fields of one document.
fn best_fits<'t>(path: &str, tables: &'t [Rc<Table>]) -> Result<Vec<Fit<'t>>> {
    let mut fits = Vec::new();
    if path.split('/').any(|segment| segment == ".git") {
        return Ok(fits);
    }
    for table in tables {
        let keys = table.keys().iter().filter_map(|key| Some((key.literal_length(), key.fields_of(path)?)));
        fits.extend(keys.max().map(|(precision, fields)| Fit { table, precision, fields }));
    }
    let best = fits.iter().map(|fit| fit.precision).max().unwrap_or(0);
    for (position, one) in fits.iter().enumerate() {
        for other in fits[..position].iter().filter(|other| overlap(one.table, other.table)) {
            // If one project took a file from another's table, the other's holds would not protect it.
            if one.precision.min(other.precision) == best || one.table.project != other.table.project {
                let (one, other) = (quoted(&one.table.name), quoted(&other.table.name));
                bail!(
                    invalid(format!("the file {} fits both of the tables {other} and {one}", quoted(path)))
                        .hint("change a \"key\", so that the file fits only one")
                );
            }
        }
    }
    let winners = Vec::from_iter(fits.iter().filter(|fit| fit.precision == best).map(|fit| fit.table));
    fits.retain(|fit| winners.iter().all(|winner| !overlap(winner, fit.table)));
    Ok(fits)
}

/// Whether two tables would cut one file into different records that have bytes in common.
fn overlap(one: &Table, other: &Table) -> bool {
    let are_apart = (one.rule.at.as_ref().zip(other.rule.at.as_ref()))
        .is_some_and(|(one, other)| one.names().iter().zip(other.names()).any(|(one, other)| one != other));
    one.place != other.place && !are_apart
}
