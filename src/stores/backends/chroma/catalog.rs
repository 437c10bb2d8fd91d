//! The version of `chroma.sqlite3`, and its collections.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use rusqlite::Connection;
use serde_json::Value as Json;

use crate::base::error::Kind;
use crate::base::text::quoted;
use crate::sqlite_file::catalog::{self, TableKind};
use crate::sqlite_file::{Query, identifier, readable};
use crate::stores::records::Collection;

/// The last migration of each kind, in the releases of chromadb from 1.0 to 1.5.9.
const VERSIONS: [&str; 3] = [
    "embeddings_queue 2, metadb 5, sysdb 9",
    "embeddings_queue 2, metadb 5, sysdb 10",
    "embeddings_queue 2, metadb 6, sysdb 10",
];
const OWN_TABLES: [&str; 16] = [
    "acquire_write",
    "collection_metadata",
    "collections",
    "databases",
    "embedding_fulltext_search",
    "embedding_metadata",
    "embedding_metadata_array",
    "embeddings",
    "embeddings_queue",
    "embeddings_queue_config",
    "maintenance_log",
    "max_seq_id",
    "migrations",
    "segment_metadata",
    "segments",
    "tenants",
];
const TOPIC_PREFIX: &str = "persistent://default/default/";
const METADATA_SEGMENT: &str = "urn:chroma:segment/metadata/sqlite";
const VECTOR_SEGMENT: &str = "urn:chroma:segment/vector/hnsw-local-persisted";
const DEFAULT_DATABASE: &str = "default_tenant/default_database/";

/// A collection, and where Chroma keeps its parts.
pub struct Segments {
    pub collection: Collection,
    /// The `topic` of the collection's rows in the queue.
    pub topic: String,
    /// The id of its metadata segment, which is the `segment_id` of its rows in `embeddings`.
    pub metadata: String,
    /// The id of its vector segment, which is also the name of its index's folder.
    pub vector: String,
    /// The length of its vectors. `None` until a vector has been written.
    pub dimension: Option<u64>,
    pub is_cosine: bool,
}

pub fn require_known_format(db: &Connection, file: &Path) -> Result<()> {
    let sql = "SELECT dir || ' ' || max(version) FROM migrations GROUP BY dir ORDER BY dir";
    let version = db.column::<String>(sql, []).with_context(|| format!("cannot read {}", file.display()))?.join(", ");
    let other_topic = "SELECT 1 FROM embeddings_queue WHERE substr(topic, 1, length(?1)) != ?1";
    let difference = if !VERSIONS.contains(&&*version) {
        format!("its migrations are {}", quoted(&version))
    } else if db.any("SELECT 1 FROM sqlite_schema WHERE type = 'trigger'", [])? {
        "it has a trigger".to_owned()
    } else if db.any(other_topic, [TOPIC_PREFIX])? {
        "its queue has other topics".to_owned()
    } else {
        return Ok(());
    };
    bail!(Kind::InvalidInput.because(format!(
        "{} is in a format that forgetctl does not know: {difference}; it knows those of Chroma 1.0 to 1.5.9",
        file.display()
    )))
}

pub fn other_tables_with_rows(db: &Connection) -> Result<Vec<String>> {
    let tables =
        catalog::tables(db)?.into_iter().filter(|table| table.kind != TableKind::Shadow && !table.is_internal());
    let has_rows = |name: &String| db.any(&format!("SELECT 1 FROM {}", identifier(name)), []).unwrap_or(true);
    Ok(tables.map(|table| table.name).filter(|name| !OWN_TABLES.contains(&&**name) && has_rows(name)).collect())
}

/// Returns the collections by name. Outside the default database, a name is `TENANT/DATABASE/NAME`.
pub fn collections(db: &Connection) -> Result<BTreeMap<String, Segments>> {
    // Chroma 1.0 and 1.1 keep no schema for a collection.
    let has_schemas = db.any("SELECT 1 FROM pragma_table_info('collections') WHERE name = 'schema_str'", [])?;
    let schema_column = if has_schemas { "schema_str" } else { "NULL" };
    let sql = &format!(
        "SELECT collections.id, coalesce(tenant_id || '/' || databases.name, database_id) || '/' || collections.name,
                dimension, coalesce({schema_column}, 'null'), coalesce(config_json_str, 'null')
         FROM collections LEFT JOIN databases ON databases.id = database_id"
    );
    let mut collections = BTreeMap::new();
    for (id, name, dimension, schema, config) in
        db.rows::<(String, String, Option<u64>, String, String)>(sql, [], |row| row.try_into())?
    {
        let name = name.strip_prefix(DEFAULT_DATABASE).unwrap_or(&name);
        let read = || -> Result<Segments> {
            let schema: Json = serde_json::from_str(&schema)?;
            let config: Json = serde_json::from_str(&config)?;
            let vector = segment(db, &id, VECTOR_SEGMENT)?;
            Ok(Segments {
                collection: Collection { name: name.into(), labels: labels(db, &id, name, &schema)? },
                topic: format!("{TOPIC_PREFIX}{id}"),
                metadata: segment(db, &id, METADATA_SEGMENT)?,
                is_cosine: is_cosine(db, &vector, &schema, &config)?,
                vector,
                dimension,
            })
        };
        let segments = read().with_context(|| format!("cannot read the collection {}", quoted(name)))?;
        ensure!(collections.insert(name.to_owned(), segments).is_none(), "two collections are named {}", quoted(name));
    }
    Ok(collections)
}

fn segment(db: &Connection, collection: &str, kind: &str) -> Result<String> {
    let ids: Vec<String> =
        db.column("SELECT id FROM segments WHERE collection = ?1 AND type = ?2", [collection, kind])?;
    match &ids[..] {
        // The id becomes part of a path, so it must be a plain UUID.
        [id] if super::index_folders::is_segment_id(id) => Ok(id.clone()),
        _ => bail!("it does not have one segment of the type {kind}"),
    }
}

/// Whether the collection uses cosine distance. Versions of Chroma store that setting in three
/// different places, and leave the default in the other two.
fn is_cosine(db: &Connection, segment: &str, schema: &Json, config: &Json) -> Result<bool> {
    let sql = "SELECT 1 FROM segment_metadata WHERE segment_id = ?1 AND key = 'hnsw:space' AND str_value = 'cosine'";
    Ok(schema["keys"]["#embedding"]["float_list"]["vector_index"]["config"]["space"] == "cosine"
        || config["vector_index"]["hnsw"]["space"] == "cosine"
        || db.any(sql, [segment])?)
}

fn labels(db: &Connection, id: &str, name: &str, schema: &Json) -> Result<Vec<String>> {
    let keys = schema["keys"].as_object().into_iter().flat_map(|keys| keys.keys());
    let mut labels: Vec<_> = keys.filter(|key| !key.starts_with('#')).cloned().chain([name.to_owned()]).collect();
    let sql = "SELECT key, coalesce(str_value, int_value, float_value) FROM collection_metadata
               WHERE collection_id = ?1 AND substr(key, 1, 5) != 'hnsw:'";
    labels.extend(db.rows(sql, [id], |row| Ok([readable(row.get_ref(0)?), readable(row.get_ref(1)?)]))?.concat());
    Ok(labels)
}
