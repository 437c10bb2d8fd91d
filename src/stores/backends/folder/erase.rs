//! Deletes records from a folder: whole files, lines in place, and the records of files that are written anew.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::File;

use anyhow::{Context, Result, bail, ensure};
use nix::errno::Errno;
use nix::unistd::{UnlinkatFlags, unlinkat};
use serde::{Deserialize, Serialize};

use super::lines::blank::{self, Planned};
use super::lines::blocks::{Block, Blocks};
use super::packing::Packing;
use super::record::{Digest, Source, position_of};
use super::store::{ATTEMPTS, Folder, PAUSE, get_lines};
use super::tree::{Root, Version, split};
use super::{emptied, lines, rewrite};
use crate::base::files::is_writable;
use crate::stores::api::{Row, Rows, by_table};
use crate::stores::map::key_template::KeyFields;
use crate::stores::map::records::RecordFormat;
use crate::stores::records::mapped::{Removal, Table};

/// What the next erasure needs if this one is killed. It names files by their inodes and folders by digests, since a
/// path may hold someone's id.
#[derive(Default, Serialize, Deserialize)]
struct Unfinished {
    lines: BTreeMap<u64, Vec<Planned>>,
    folders: BTreeSet<String>,
}

fn digest_of(folder: &str) -> String {
    Digest::of(&KeyFields::new(), folder.as_bytes()).to_string()
}

/// The rows that are in one file.
pub struct Edit<'a> {
    pub table: &'a Table,
    pub source: Source<'a>,
    pub rows: &'a [&'a Row],
}

impl Edit<'_> {
    pub fn is_in_place(&self, file: &File) -> Result<bool> {
        Ok(self.table.format == RecordFormat::Lines && Packing::of(file)? == Packing::Plain)
    }

    fn digests(&self) -> Result<HashSet<Digest>> {
        self.rows.iter().map(|row| Ok(position_of(row)?.1)).collect()
    }

    fn rows_with(&self, digests: &HashSet<Digest>) -> Vec<Row> {
        let has_digest = |row: &&Row| position_of(row).is_ok_and(|(_, digest)| digests.contains(&digest));
        self.rows.iter().copied().filter(has_digest).cloned().collect()
    }
}

pub fn each_edit(folder: &Folder, rows: &Rows, mut visit: impl FnMut(Edit<'_>) -> Result<()>) -> Result<()> {
    for (place, rows) in by_table(rows) {
        let table = folder.tables.iter().find(|table| *table.place == *place).context("a row is in no table")?;
        folder.by_file(table, &rows)?.into_iter().try_for_each(|(source, rows)| visit(Edit { table, source, rows }))?;
    }
    Ok(())
}

pub fn prepare(folder: &Folder, removal: &Removal<'_>) -> Result<String> {
    let root = &folder.root;
    let require_writable = |path: &str| {
        let path = root.path.join(path);
        ensure!(is_writable(&path) || !path.exists(), "{} may not be written to", path.display());
        Ok(())
    };
    let mut unfinished = Unfinished::default();
    each_edit(folder, removal.rows, |edit| {
        let path = edit.source.path;
        let Some(file) = root.read(path)? else { return Ok(()) };
        let metadata = file.metadata()?;
        if edit.is_in_place(&file)? {
            let planned = unfinished.lines.entry(Version::of(&metadata).inode).or_default();
            get_lines(&file, edit.source, edit.rows, |_, line| {
                planned.push(Planned::of(line.offset, line.text));
                Ok(())
            })?;
            return require_writable(path);
        }
        if edit.table.format != RecordFormat::File {
            rewrite::require_same_owner_possible(root, path, &metadata)?;
        }
        require_writable(split(path).0)
    })?;
    for (_, source) in emptied::files(folder, removal)? {
        require_writable(split(source.path).0)?;
    }
    for path in emptied::folders(folder, removal)? {
        require_writable(split(path).0)?;
        unfinished.folders.insert(digest_of(path));
    }
    Ok(serde_json::to_string(&unfinished)?)
}

/// Returns the rows that it deleted.
pub fn delete(folder: &Folder, removal: &Removal<'_>) -> Result<Rows> {
    let tree = &folder.layout()?.tree;
    let mut remover = Remover { root: &folder.root, touched: BTreeSet::new() };
    tree.leftovers.iter().try_for_each(|path| remover.remove(path, UnlinkatFlags::NoRemoveDir).map(drop))?;
    let mut deleted = Rows::new();
    each_edit(folder, removal.rows, |edit| {
        let path = edit.source.path;
        match edit.table.format {
            RecordFormat::File if remover.remove_if_at(path, tree.files[path])? => {
                deleted.extend(edit.rows.iter().copied().cloned());
            }
            RecordFormat::File => {}
            RecordFormat::Lines => deleted.extend(until_done(folder, path, || delete_lines(folder, &edit))?),
            _ => deleted.extend(until_done(folder, path, || delete_members(folder, &edit))?),
        }
        Ok(())
    })?;
    for (table, source) in emptied::files(folder, removal)? {
        if let Some(version) = version_if_empty(folder, table, source.path)? {
            remover.remove_if_at(source.path, version)?;
        }
    }
    remover.finish(emptied::folders(folder, removal)?)?;
    Ok(deleted)
}

/// Repeats an attempt for as long as it returns `None`, which means that its file changed meanwhile.
fn until_done<T>(folder: &Folder, path: &str, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    for count in 1..=ATTEMPTS {
        if let Some(result) = attempt()? {
            return Ok(result);
        }
        std::thread::sleep(PAUSE * count);
    }
    bail!("the application keeps changing {}, so it was left as it is", folder.root.shown(path))
}

fn delete_lines(folder: &Folder, edit: &Edit<'_>) -> Result<Option<Vec<Row>>> {
    let Source { path, key_fields, .. } = edit.source;
    let Some(file) = folder.root.read(path)? else { return Ok(Some(Vec::new())) };
    if edit.is_in_place(&file)? {
        let Some(file) = folder.root.edit(path)? else { return Ok(Some(Vec::new())) };
        let mut rows = Vec::new();
        get_lines(&file, edit.source, edit.rows, |row, _| {
            rows.push(row.clone());
            Ok(())
        })?;
        let ranges = rows.iter().map(|row| Ok(position_of(row)?.0)).collect::<Result<Vec<_>>>()?;
        blank::erase(&file, &ranges).with_context(|| format!("cannot write {}", folder.root.shown(path)))?;
        return Ok(Some(rows));
    }
    let wanted = edit.digests()?;
    let lengths = edit.rows.iter().map(|row| position_of(row).map(|(range, _)| range.end - range.start));
    let lengths = lengths.collect::<Result<HashSet<_>>>()?;
    let mut found = HashSet::new();
    let is_replaced = rewrite::replace(&folder.root, path, Version::of(&file.metadata()?), |old, out| {
        lines::copy_without(Packing::of(old)?.reader(old)?, out, |line| {
            let digest = lengths.contains(&(line.len() as u64)).then(|| Digest::of(key_fields, line));
            digest.filter(|digest| wanted.contains(digest)).map(|digest| found.insert(digest)).is_some()
        })
    })?;
    Ok(is_replaced.then(|| edit.rows_with(&found)))
}

fn delete_members(folder: &Folder, edit: &Edit<'_>) -> Result<Option<Vec<Row>>> {
    let path = edit.source.path;
    let Some(document) = folder.read_document(edit.table, path)? else { return Ok(Some(Vec::new())) };
    let found = &edit.digests()? & &document.parts(edit.source).map(|part| part.digest()).collect();
    let text = document.without(edit.source, &found);
    let is_done = found.is_empty()
        || rewrite::replace(&folder.root, path, document.version, |_, out| Ok(out.write_all(text.as_bytes())?))?;
    Ok(is_done.then(|| edit.rows_with(&found)))
}

fn version_if_empty(folder: &Folder, table: &Table, path: &str) -> Result<Option<Version>> {
    if table.format != RecordFormat::Lines {
        return Ok(folder
            .read_document(table, path)?
            .filter(|document| document.is_empty())
            .map(|empty| empty.version));
    }
    let Some(file) = folder.root.read(path)? else { return Ok(None) };
    let version = Version::of(&file.metadata()?);
    let mut blocks = Blocks::of(&file)?;
    let mut block = Block::default();
    while blocks.read(&mut block)? {
        if block.records().next().is_some() {
            return Ok(None);
        }
    }
    Ok(Some(version))
}

/// Finishes erasing the lines that a killed erasure had begun, and removes the folders that it had emptied.
pub fn finish_interrupted(folder: &Folder, state: &str) -> Result<()> {
    let unfinished: Unfinished = serde_json::from_str(state)?;
    let tree = &folder.layout()?.tree;
    for (path, version) in &tree.files {
        if let Some(planned) = unfinished.lines.get(&version.inode)
            && let Some(file) = folder.root.edit(path)?
        {
            let begun = planned.iter().filter_map(|line| line.if_begun(&file).transpose());
            blank::erase(&file, &begun.collect::<Result<Vec<_>, _>>()?)?;
            folder.has_changed.set(true);
        }
    }
    let emptied = tree.folders.iter().filter(|path| unfinished.folders.contains(&digest_of(path)));
    Remover { root: &folder.root, touched: BTreeSet::new() }.finish(emptied.map(String::as_str).collect())
}

/// Removes files and folders, and makes all of that durable at the end.
struct Remover<'a> {
    root: &'a Root,
    /// The folders that have lost an entry.
    touched: BTreeSet<String>,
}

impl Remover<'_> {
    /// Removes a file only if it is unchanged, because a changed one may be someone else's now.
    fn remove_if_at(&mut self, path: &str, version: Version) -> Result<bool> {
        Ok(self.root.version(path)? == Some(version) && self.remove(path, UnlinkatFlags::NoRemoveDir)?)
    }

    /// Returns false if the entry is gone already, or is a folder that is not empty.
    fn remove(&mut self, path: &str, flags: UnlinkatFlags) -> Result<bool> {
        let (parent, name) = split(path);
        let Some(folder) = self.root.folder(parent)? else { return Ok(false) };
        match unlinkat(&folder, name, flags) {
            Err(Errno::ENOENT | Errno::ENOTEMPTY | Errno::EEXIST | Errno::EBUSY) => return Ok(false),
            outcome => outcome.with_context(|| format!("cannot remove {}", self.root.shown(path)))?,
        }
        self.touched.insert(parent.to_owned());
        Ok(true)
    }

    /// Removes those of the folders that are empty, the innermost first.
    fn finish(mut self, folders: BTreeSet<&str>) -> Result<()> {
        folders.into_iter().rev().try_for_each(|path| self.remove(path, UnlinkatFlags::RemoveDir).map(drop))?;
        for path in &self.touched {
            self.root.folder(path)?.as_ref().map(File::sync_all).transpose()?;
        }
        Ok(())
    }
}
