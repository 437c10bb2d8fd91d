//! Each record's vector as Chroma would return it: the saved index, brought up to date by the queue.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;

use super::catalog::Segments;
use super::cosine;
use super::index::Index;
use super::queue::{self, Operation};
use crate::base::text::quoted;

pub struct CurrentVectors {
    index: Option<Index>,
    locations: HashMap<String, VectorLocation>,
}

enum VectorLocation {
    Node(u64),
    Queue(i64),
}

impl CurrentVectors {
    pub fn find(db: &Connection, folder: &Path, segments: &Segments) -> Result<Self> {
        let index = Index::open(&folder.join(&segments.vector), segments.dimension.unwrap_or(0))?;
        let mut locations = HashMap::new();
        let mut progress = 0;
        if let Some(saved) = index.as_ref().map(Index::saved).transpose()?.flatten() {
            progress = queue::progress(db, &segments.vector)?.or(saved.progress).unwrap_or(0);
            locations.extend(saved.nodes.into_iter().map(|(id, node)| (id, VectorLocation::Node(node))));
        }
        queue::each_after(db, segments, progress, |entry| match (entry.operation, locations.contains_key(entry.id)) {
            (Operation::Delete, _) => _ = locations.remove(entry.id),
            (Operation::Add, false) | (Operation::Update, true) | (Operation::Upsert, _) if entry.has_vector => {
                locations.insert(entry.id.to_owned(), VectorLocation::Queue(entry.position));
            }
            _ => {}
        })?;
        Ok(Self { index, locations })
    }

    pub fn get(&self, db: &Connection, segments: &Segments, id: &str) -> Result<Option<Vec<f32>>> {
        let vector = match (self.locations.get(id), &self.index) {
            (Some(&VectorLocation::Queue(position)), _) => numbers(&queue::vector_at(db, position)?)?,
            (Some(&VectorLocation::Node(node)), Some(index)) if segments.is_cosine => {
                cosine::original(&numbers(&index.vector(node)?)?, index.length(node)?)?
            }
            (Some(&VectorLocation::Node(node)), Some(index)) => numbers(&index.vector(node)?)?,
            _ => return Ok(None),
        };
        ensure!(Some(vector.len() as u64) == segments.dimension, "a vector is not of its collection's dimension");
        Ok(Some(vector))
    }

    /// Like `get`, but a missing vector is an error: the record stays, and would lose its vector in
    /// a rebuild. The error leaves out the record's id, which may be personal data.
    pub fn require(&self, db: &Connection, segments: &Segments, id: &str) -> Result<Vec<f32>> {
        let vector = self.get(db, segments, id).and_then(|vector| vector.context("a record has no vector there"));
        vector.with_context(|| {
            format!("cannot rebuild the index {} of {}", segments.vector, quoted(&segments.collection.name))
        })
    }
}

fn numbers(bytes: &[u8]) -> Result<Vec<f32>> {
    let (numbers, rest) = bytes.as_chunks();
    ensure!(rest.is_empty(), "a vector is cut off");
    Ok(numbers.iter().map(|&number| f32::from_le_bytes(number)).collect())
}
