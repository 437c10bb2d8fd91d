//! Remembers one field of each line of a file, in about four bytes a line.
//!
//! One command opens a store many times, and parsing a large file each time would take most of its time. So an index
//! lasts as long as the process. If its file has changed, only the blocks with another checksum are parsed again.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;

use super::super::record::Digest;
use super::super::tree::Version;
use super::blocks::{Block, map_blocks};
use crate::stores::map::key_template::KeyFields;
use crate::stores::records::mapped::fields::field_in;

/// What an index remembers of each line. It is kept as a number, the line's tag.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Indexed {
    /// The field at this path. The tag stands for its JSON text in `Index::fields`.
    Field(Vec<String>),
    /// The tag is the start of the line's digest, in a file whose key has these fields.
    Digest(KeyFields),
}

pub struct Index {
    version: Version,
    blocks: Vec<IndexedBlock>,
    /// The tag of each JSON text that the field has had. The text is empty for a line without the field.
    pub fields: HashMap<Box<str>, u32>,
    /// How many records have each tag of `fields`.
    counts: OnceCell<Vec<u64>>,
}

struct IndexedBlock {
    offset: u64,
    length: usize,
    checksum: u32,
    /// Two variable-length numbers for each record: how far its end is from the end of the one before, and its tag.
    entries: Arc<[u8]>,
}

/// A record, with the padding before it.
pub struct Entry {
    pub offset: u64,
    pub length: usize,
    pub tag: u32,
}

thread_local! {
    /// By the file's device and inode, which stay the same when a log is renamed.
    static INDEXES: RefCell<HashMap<(u64, u64, Indexed), Rc<Index>>> = RefCell::default();
}

impl Index {
    /// Returns the index of the file as it is now.
    pub fn of(file: &File, indexed: Indexed) -> Result<Rc<Self>> {
        let version = Version::of(&file.metadata()?);
        let key = (version.device, version.inode, indexed);
        let index = match INDEXES.with_borrow_mut(|indexes| indexes.remove(&key)) {
            Some(earlier) if earlier.version == version => earlier,
            earlier => Rc::new(Self::build(file, version, &key.2, earlier.and_then(Rc::into_inner))?),
        };
        INDEXES.with_borrow_mut(|indexes| indexes.insert(key, index.clone()));
        Ok(index)
    }

    fn build(file: &File, version: Version, indexed: &Indexed, earlier: Option<Self>) -> Result<Self> {
        let (earlier, fields) = earlier.map(|index| (index.blocks, index.fields)).unwrap_or_default();
        let fields = Mutex::new(fields);
        let blocks = map_blocks(file, |block| {
            let mut checksum = flate2::Crc::new();
            checksum.update(&block.bytes);
            let checksum = checksum.sum();
            let known = earlier.binary_search_by_key(&block.offset, |known| known.offset).map(|at| &earlier[at]);
            let entries = match known {
                Ok(known) if (known.length, known.checksum) == (block.bytes.len(), checksum) => known.entries.clone(),
                _ => entries_of(block, indexed, &fields),
            };
            IndexedBlock { offset: block.offset, length: block.bytes.len(), checksum, entries }
        })?;
        let fields = fields.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(Self { version, blocks, fields, counts: OnceCell::new() })
    }

    /// The records that have one of the tags, in order.
    pub fn with_tags(&self, tags: &BTreeSet<u32>) -> Vec<Entry> {
        // Asking the set about each of millions of records would be slow, so a table answers for most of them.
        let mut may_be_wanted = vec![false; 1 << u16::BITS];
        tags.iter().for_each(|&tag| may_be_wanted[usize::from(tag as u16)] = true);
        let mut entries = Vec::new();
        if !tags.is_empty() {
            self.each(|entry| {
                if may_be_wanted[usize::from(entry.tag as u16)] && tags.contains(&entry.tag) {
                    entries.push(entry);
                }
            });
        }
        entries
    }

    /// Each JSON text that the indexed field has, with the number of records that have it.
    pub fn counts(&self) -> impl Iterator<Item = (&str, u64)> {
        let counts = self.counts.get_or_init(|| {
            let mut counts = vec![0; self.fields.len()];
            self.each(|entry| counts[entry.tag as usize] += 1);
            counts
        });
        self.fields.iter().map(|(json, &tag)| (&**json, counts[tag as usize])).filter(|(_, count)| *count > 0)
    }

    fn each(&self, mut visit: impl FnMut(Entry)) {
        for block in &self.blocks {
            let mut offset = block.offset;
            let mut bytes = block.entries.iter();
            while let Some(length) = read_number(&mut bytes)
                && let Some(tag) = read_number(&mut bytes)
            {
                visit(Entry { offset, length: length as usize, tag });
                offset += u64::from(length);
            }
        }
    }
}

fn entries_of(block: &Block, indexed: &Indexed, fields: &Mutex<HashMap<Box<str>, u32>>) -> Arc<[u8]> {
    let records = Vec::from_iter(block.records());
    let lines = records.iter().map(|record| &block.bytes[record.clone()]);
    let tags: Vec<u32> = match indexed {
        Indexed::Digest(key_fields) => lines.map(|line| Digest::of(key_fields, line).start()).collect(),
        Indexed::Field(path) => {
            let field = |line| str::from_utf8(line).ok().and_then(|line| field_in(line, path)).unwrap_or_default();
            let texts: Vec<Cow<'_, str>> = lines.map(field).collect();
            let mut fields = fields.lock().unwrap_or_else(PoisonError::into_inner);
            let tag = |text: Cow<'_, str>| {
                let unused = fields.len() as u32;
                fields.get(&*text).copied().unwrap_or_else(|| *fields.entry(text.into()).or_insert(unused))
            };
            texts.into_iter().map(tag).collect()
        }
    };
    let mut entries = Vec::with_capacity(4 * tags.len());
    let mut end = 0;
    for (record, tag) in records.into_iter().zip(tags) {
        push_number(&mut entries, (record.end - end) as u32);
        push_number(&mut entries, tag);
        end = record.end;
    }
    entries.into()
}

/// Writes seven bits a byte, the lowest first. The top bit says that another byte follows.
fn push_number(out: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

fn read_number(bytes: &mut std::slice::Iter<'_, u8>) -> Option<u32> {
    let mut number = 0;
    let mut shift = 0;
    loop {
        let byte = *bytes.next()?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
        shift += 7;
    }
}
