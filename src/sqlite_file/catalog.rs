//! The tables of any SQLite file.

use anyhow::Result;
use rusqlite::Connection;

use super::tokens::{Token, tokens};
use super::{Query, identifier};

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
    /// False for FTS5 with `detail=none`.
    pub has_positions: bool,
    /// True for FTS4 with `order=desc`.
    pub is_descending: bool,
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
    let mut tables = db.rows(sql, [], |row| {
        let definition: String = row.get(3)?;
        let kind = match row.get_ref(1)?.as_str()? {
            "virtual" => full_text(&definition).map_or(TableKind::OtherVirtual, TableKind::FullText),
            "shadow" => TableKind::Shadow,
            _ => TableKind::Ordinary,
        };
        Ok(TableInfo { name: row.get(0)?, kind, definition, has_rowid: !row.get(2)? })
    })?;
    // SQLite recognises a shadow table by its name alone. But an index that keeps no text has no `_content` table, so a
    // table of that name is the application's.
    let lacks_text =
        |table: &&TableInfo| matches!(table.kind, TableKind::FullText(index) if index.content != Content::Own);
    let unclaimed: Vec<_> = tables.iter().filter(lacks_text).map(|index| format!("{}_content", index.name)).collect();
    for table in tables.iter_mut().filter(|table| table.kind == TableKind::Shadow) {
        if unclaimed.iter().any(|name| name.eq_ignore_ascii_case(&table.name)) {
            table.kind = TableKind::Ordinary;
        }
    }
    Ok(tables)
}

/// Parses the definition of a full-text table. SQLite keeps a virtual table's module and options nowhere else.
fn full_text(definition: &str) -> Option<FullText> {
    let tokens = tokens(definition);
    let module = tokens.iter().position(|token| token.is_word("using"))? + 1;
    let version =
        ["fts3", "fts4", "fts5"].into_iter().find(|name| tokens.get(module).is_some_and(|token| token.spells(name)))?;
    let option = |name: &str| {
        // FTS3 takes no option but its tokenizer, and FTS5 takes any beginning of an option's name.
        let is_name = |token: &Token| match version {
            "fts4" => token.spells(name),
            "fts5" => token.begins(name),
            _ => false,
        };
        let setting = tokens[module..]
            .windows(4)
            .rfind(|run| matches!(run[0], Token::Sign('(' | ',')) && is_name(&run[1]) && run[2] == Token::Sign('='));
        setting.map(|run| &run[3])
    };
    let content = match option("content") {
        None => Content::Own,
        Some(table) if table.text().is_empty() => Content::Absent,
        Some(_) => Content::External,
    };
    Some(FullText {
        is_fts5: version == "fts5",
        content,
        has_positions: !option("detail").is_some_and(|detail| detail.begins("none")),
        is_descending: option("order").is_some_and(|order| order.spells("desc")),
    })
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

    /// Returns the columns that identify a row.
    pub fn row_key(&self, db: &Connection) -> Result<Vec<String>> {
        let columns = self.columns(db)?;
        let is_free = |alias: &&str| !columns.iter().any(|column| column.eq_ignore_ascii_case(alias));
        match ["rowid", "_rowid_", "oid"].into_iter().find(is_free) {
            Some(alias) if self.has_rowid => Ok(vec![alias.to_owned()]),
            _ => self.primary_key(db),
        }
    }

    /// Whether the table holds rows of its own. A table that cannot be read is assumed to.
    pub fn holds_data(&self, db: &Connection) -> bool {
        let is_derived = matches!(self.kind, TableKind::FullText(FullText { content: Content::External, .. }));
        !self.is_internal()
            && !is_derived
            && db.any(&format!("SELECT 1 FROM {}", identifier(&self.name)), []).unwrap_or(true)
    }
}
