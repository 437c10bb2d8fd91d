//! Reads vectors out of a collection's HNSW index, as Chroma last saved it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::base::files::length_of;
use crate::decode::pickle;
use crate::decode::value::Value;

const HEADER: &str = "header.bin";
const NODES: &str = "data_level0.bin";
const LENGTHS: &str = "length.bin";
const LINKS: &str = "link_lists.bin";
const IDS: &str = "index_metadata.pickle";
pub const FILES: [&str; 5] = [HEADER, NODES, LENGTHS, LINKS, IDS];

const HEADER_SIZE: usize = 100;
const VERSION: u32 = 1;
const NUMBER_SIZE: u64 = 4;
const LABEL_SIZE: u64 = 8;
/// Bit 0 of this byte of a node marks it deleted.
const MARKS_AT: u64 = 2;

pub struct Index {
    folder: PathBuf,
    header: Header,
}

/// Which node holds each record's vector.
#[derive(Default)]
pub struct Saved {
    pub nodes: HashMap<String, u64>,
    /// The last queue position that the index had applied. Only Chroma before 1.0 stored that here.
    pub progress: Option<i64>,
}

/// The layout of the file of nodes. Each node holds its links, its vector and its label, in that
/// order.
struct Header {
    count: u64,
    stride: u64,
    label_at: u64,
    vector_at: u64,
}

impl Header {
    fn parse(bytes: &[u8], dimension: u64) -> Result<Self> {
        let Some((version, fields)) = bytes.split_first_chunk() else { bail!("it is cut off") };
        let version = u32::from_le_bytes(*version);
        ensure!(version == VERSION, "it is of version {version}, a format that forgetctl does not know");
        ensure!(bytes.len() == HEADER_SIZE, "it is cut off, or too long");
        let [first_at, capacity, count, stride, label_at, vector_at] =
            std::array::from_fn(|field| u64::from_le_bytes(fields.as_chunks().0[field]));
        let vector_end = dimension.checked_mul(NUMBER_SIZE).and_then(|size| size.checked_add(vector_at));
        let is_consistent = first_at == 0
            && count <= capacity
            && vector_at > MARKS_AT
            && vector_end == Some(label_at)
            && label_at.checked_add(LABEL_SIZE) == Some(stride);
        ensure!(is_consistent, "it does not describe vectors of {dimension} numbers");
        Ok(Self { count, stride, label_at, vector_at })
    }
}

impl Index {
    /// Returns `None` if Chroma has not created the index yet.
    pub fn open(folder: &Path, dimension: u64) -> Result<Option<Self>> {
        if FILES.iter().all(|name| !folder.join(name).exists()) {
            return Ok(None);
        }
        let header = with_file(folder, HEADER, |file| Header::parse(&read_up_to(file, HEADER_SIZE)?, dimension))?;
        let index = Self { folder: folder.to_owned(), header };
        index.require_complete()?;
        Ok(Some(index))
    }

    /// Refuses an index with a truncated file. The files of nodes and of lengths must have room for
    /// the same number of nodes, which may be more than are in use.
    fn require_complete(&self) -> Result<()> {
        let files = [(NODES, self.header.stride), (LENGTHS, NUMBER_SIZE)];
        let room = |(name, each): (&str, u64)| length_of(&self.folder.join(name)).div_ceil(each);
        let needed = files.into_iter().map(room).fold(self.header.count, u64::max);
        for (name, each) in files {
            with_file(&self.folder, name, |file| {
                ensure!(Some(file.metadata()?.len()) == needed.checked_mul(each), "it is cut off");
                Ok(())
            })?;
        }
        with_file(&self.folder, LINKS, |file| {
            let length = file.metadata()?.len();
            let mut end = 0;
            let mut lists = BufReader::new(file);
            for _ in 0..self.header.count {
                let mut size = [0; 4];
                lists.read_exact(&mut size).context("it is cut off")?;
                let size = u32::from_le_bytes(size);
                end += NUMBER_SIZE + u64::from(size);
                ensure!(end <= length, "it is cut off");
                lists.seek_relative(size.into())?;
            }
            Ok(())
        })
    }

    /// `None` if Chroma has never saved the index, and so builds it from the whole queue.
    pub fn saved(&self) -> Result<Option<Saved>> {
        if !self.folder.join(IDS).try_exists()? {
            return Ok(None);
        }
        let by_label = with_file(&self.folder, NODES, |file| self.live_nodes(&file))?;
        with_file(&self.folder, IDS, |file| {
            let mut fields = pickle::read(&read_up_to(file, pickle::MOST_BYTES)?)?;
            let Some(Value::Map(labels)) = fields.take("id_to_label") else { bail!("the pickle has no id_to_label") };
            let mut saved = Saved::default();
            for entry in labels {
                let (Value::Text(id), Value::Integer(label)) = entry else { bail!("the pickle has an odd label") };
                if let Some(&node) = by_label.get(&label) {
                    saved.nodes.insert(id, node);
                }
            }
            if let Some(&Value::Integer(position)) = fields.get("max_seq_id") {
                saved.progress = Some(position.try_into()?);
            }
            Ok(Some(saved))
        })
    }

    fn live_nodes(&self, file: &File) -> Result<HashMap<i128, u64>> {
        let Header { count, stride, label_at, .. } = &self.header;
        let mut by_label = HashMap::new();
        for node in 0..*count {
            let [marks] = bytes_at(file, node * stride + MARKS_AT)?;
            if marks & 1 == 0 {
                let label = u64::from_le_bytes(bytes_at(file, node * stride + label_at)?);
                ensure!(by_label.insert(label.into(), node).is_none(), "two nodes have one label");
            }
        }
        Ok(by_label)
    }

    /// Reads a node's vector. The file is opened for each read, because there may be thousands of
    /// collections.
    pub fn vector(&self, node: u64) -> Result<Vec<u8>> {
        let Header { stride, label_at, vector_at, .. } = self.header;
        with_file(&self.folder, NODES, |file| {
            let mut bytes = vec![0; usize::try_from(label_at - vector_at)?];
            file.read_exact_at(&mut bytes, node * stride + vector_at)?;
            Ok(bytes)
        })
    }

    /// What a vector's length was before it was normalised. Only a cosine index keeps it.
    pub fn length(&self, node: u64) -> Result<f32> {
        with_file(&self.folder, LENGTHS, |file| Ok(f32::from_le_bytes(bytes_at(&file, node * NUMBER_SIZE)?)))
    }
}

fn with_file<T>(folder: &Path, name: &str, read: impl FnOnce(File) -> Result<T>) -> Result<T> {
    let path = folder.join(name);
    File::open(&path).map_err(Into::into).and_then(read).with_context(|| format!("cannot read {}", path.display()))
}

/// Reads at most `limit + 1` bytes. The extra byte lets the parser notice a file that is too long.
fn read_up_to(file: File, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn bytes_at<const N: usize>(file: &File, offset: u64) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    file.read_exact_at(&mut bytes, offset)?;
    Ok(bytes)
}

#[cfg(test)]
mod tests;
