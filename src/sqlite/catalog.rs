//! The tables of any SQLite file.

use anyhow::Result;
use rusqlite::Connection;

use crate::sqlite::{Query, identifier};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TableKind {
    Ordinary,
    /// Holds a virtual table's data.
    Shadow,
    FullText(FullText),
    OtherVirtual,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FullText {
    pub is_fts5: bool,
    pub content: Content,
}

/// Where a full-text index keeps the text that it indexes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Content {
    Own,
    External,
    Absent,
}

#[derive(Clone, Debug)]
pub struct TableInfo {
    pub name: String,
    pub kind: TableKind,
    pub definition: String,
    has_rowid: bool,
}

pub fn tables(db: &Connection) -> Result<Vec<TableInfo>> {
    let sql = "SELECT list.name, list.type, list.wr, schema.sql
               FROM pragma_table_list AS list JOIN sqlite_schema AS schema USING (name)
               WHERE list.schema = 'main' AND schema.type = 'table' ORDER BY list.name";
    db.rows(sql, [], |row| {
        let definition: String = row.get(3)?;
        let kind = match row.get_ref(1)?.as_str()? {
            "virtual" => full_text(&definition).map_or(TableKind::OtherVirtual, TableKind::FullText),
            "shadow" => TableKind::Shadow,
            _ => TableKind::Ordinary,
        };
        Ok(TableInfo { name: row.get(0)?, kind, definition, has_rowid: !row.get(2)? })
    })
}

/// SQLite keeps a virtual table's module and options only in the text that created it.
fn full_text(definition: &str) -> Option<FullText> {
    let is_noise = |character: char| character.is_whitespace() || "'\"`[]".contains(character);
    let bare = definition.to_ascii_lowercase().replace(is_noise, "");
    let (_, module) = bare.split_once("usingfts")?;
    let (version, options) = module.split_once('(').unwrap_or((module, ""));
    let content = match options.split([',', ')']).find_map(|option| option.strip_prefix("content=")) {
        None => Content::Own,
        Some("") => Content::Absent,
        Some(_) => Content::External,
    };
    matches!(version, "3" | "4" | "5").then_some(FullText { is_fts5: version == "5", content })
}

impl TableInfo {
    pub fn is_internal(&self) -> bool {
        self.kind == TableKind::Shadow || self.name.starts_with("sqlite_")
    }

    pub fn columns(&self, db: &Connection) -> Result<Vec<String>> {
        db.column("SELECT name FROM pragma_table_xinfo(?1) WHERE hidden <> 1", [&self.name])
    }

    pub fn primary_key(&self, db: &Connection) -> Result<Vec<String>> {
        db.column("SELECT name FROM pragma_table_info(?1) WHERE pk > 0 ORDER BY pk", [&self.name])
    }

    /// The columns that tell one row from all others.
    pub fn row_key(&self, db: &Connection) -> Result<Vec<String>> {
        let columns = self.columns(db)?;
        let is_free = |alias: &&str| !columns.iter().any(|column| column.eq_ignore_ascii_case(alias));
        match ["rowid", "_rowid_", "oid"].into_iter().find(is_free) {
            Some(alias) if self.has_rowid => Ok(vec![alias.to_owned()]),
            _ => self.primary_key(db),
        }
    }

    /// Whether it holds rows of its own. One that cannot be read is taken to.
    pub fn holds_data(&self, db: &Connection) -> bool {
        let is_derived = matches!(self.kind, TableKind::FullText(FullText { content: Content::External, .. }));
        !self.is_internal()
            && !is_derived
            && db.any(&format!("SELECT 1 FROM {}", identifier(&self.name)), []).unwrap_or(true)
    }
}
