//! A `vec0` table's columns, and the ordinary tables that hold them.

use std::collections::BTreeSet;

use anyhow::{Result, bail, ensure};
use rusqlite::Connection;

use crate::sqlite_file::catalog::TableInfo;
use crate::sqlite_file::tokens::{Token, tokens};
use crate::sqlite_file::{Query, identifier};

pub struct Layout {
    pub name: String,
    pub columns: Vec<Column>,
}

pub struct Column {
    pub name: String,
    pub kind: Kind,
    /// The column's index among those of the same kind.
    pub(super) number: usize,
    pub affinity: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Key,
    Partition,
    Auxiliary,
    Vector { bits: usize },
    Metadata(Metadata),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Metadata {
    Boolean,
    Integer,
    Float,
    Text,
}

impl Layout {
    /// Returns `None` unless this is a `vec0` table, and an error for a version whose layout is unknown.
    pub fn of(db: &Connection, table: &TableInfo) -> Option<Result<Self>> {
        let tokens = tokens(&table.definition);
        let module = tokens.iter().position(|token| token.is_word("using"))? + 1;
        let [_, virtual_word, ..] = &tokens[..] else { return None };
        let [name, _, arguments @ .., _] = &tokens[module..] else { return None };
        (virtual_word.is_word("virtual") && name.spells("vec0")).then(|| Self::read(db, &table.name, arguments))
    }

    fn read(db: &Connection, name: &str, arguments: &[Token]) -> Result<Self> {
        let mut layout = Self { name: name.to_owned(), columns: Vec::new() };
        for argument in arguments.split(|token| *token == Token::Sign(',')) {
            if !matches!(argument, [] | [_, Token::Sign('='), _]) {
                let (name, kind, affinity) = column(argument)?;
                let is_alike = |other: &&Column| std::mem::discriminant(&other.kind) == std::mem::discriminant(&kind);
                let number = layout.columns.iter().filter(is_alike).count();
                layout.columns.push(Column { name: name.to_owned(), kind, number, affinity });
            }
        }
        if layout.key().is_none() {
            layout
                .columns
                .insert(0, Column { name: "rowid".to_owned(), kind: Kind::Key, number: 0, affinity: "INTEGER" });
        }
        layout.require_known_version(db).map(|()| layout)
    }

    /// The first releases of sqlite-vec record no version, so a missing one means 0.1.0.
    fn require_known_version(&self, db: &Connection) -> Result<()> {
        let sql = format!("SELECT value FROM {} WHERE key = 'CREATE_VERSION'", self.shadow("info"));
        let version = db.value::<String>(&sql, []).unwrap_or_else(|_| "v0.1.0".to_owned());
        ensure!(version.starts_with("v0.1."), "sqlite-vec {version} made it, and only the layout of 0.1 is known");
        Ok(())
    }

    pub fn key(&self) -> Option<&Column> {
        self.columns.iter().find(|column| column.kind == Kind::Key)
    }

    pub(super) fn shadow(&self, suffix: &str) -> String {
        format!("main.{}", identifier(&format!("{}_{suffix}", self.name)))
    }

    /// The suffixes of the shadow tables that hold one row for each row, or for each long text.
    pub(super) fn row_suffixes(&self) -> BTreeSet<String> {
        let of_column = |column: &Column| match column.kind {
            Kind::Auxiliary => Some("auxiliary".to_owned()),
            Kind::Metadata(Metadata::Text) => Some(format!("metadatatext{:02}", column.number)),
            _ => None,
        };
        self.columns.iter().filter_map(of_column).collect()
    }

    /// The names of all the shadow tables.
    pub fn parts(&self) -> Vec<String> {
        let of_chunks = self.columns.iter().filter_map(Column::chunks).map(|chunks| chunks.suffix);
        let suffixes =
            ["info", "chunks", "rowids"].map(str::to_owned).into_iter().chain(of_chunks).chain(self.row_suffixes());
        suffixes.map(|suffix| format!("{}_{suffix}", self.name)).collect()
    }
}

/// The shadow table and column that hold a column's chunks, and how many bits of a chunk each slot takes.
pub(super) struct Chunks {
    pub suffix: String,
    pub column: &'static str,
    pub bits: usize,
}

impl Column {
    pub(super) fn chunks(&self) -> Option<Chunks> {
        let (table, column, bits) = match self.kind {
            Kind::Vector { bits } => ("vector_chunks", "vectors", bits),
            Kind::Metadata(Metadata::Boolean) => ("metadatachunks", "data", 1),
            Kind::Metadata(Metadata::Integer | Metadata::Float) => ("metadatachunks", "data", 64),
            Kind::Metadata(Metadata::Text) => ("metadatachunks", "data", 128),
            Kind::Key | Kind::Partition | Kind::Auxiliary => return None,
        };
        Some(Chunks { suffix: format!("{table}{:02}", self.number), column, bits })
    }

    pub fn is_auxiliary(&self) -> bool {
        self.kind == Kind::Auxiliary
    }

    pub fn is_vector(&self) -> bool {
        matches!(self.kind, Kind::Vector { .. })
    }
}

/// Parses a column's name, kind and affinity. sqlite-vec accepts any prefix of a type's name.
fn column(definition: &[Token]) -> Result<(&str, Kind, &'static str)> {
    let is_one_of = |token: &Token, names: &[&str]| names.iter().any(|name| token.begins(name));
    let scalar = |token: &Token| match token {
        _ if is_one_of(token, &["boolean"]) => Some((Metadata::Boolean, "INTEGER")),
        _ if is_one_of(token, &["int64", "integer64"]) => Some((Metadata::Integer, "INTEGER")),
        _ if is_one_of(token, &["float64", "double", "f64"]) => Some((Metadata::Float, "REAL")),
        _ => is_one_of(token, &["text"]).then_some((Metadata::Text, "TEXT")),
    };
    let affinity = |token| scalar(token).map_or("BLOB", |(_, affinity)| affinity);
    let known = match definition {
        [Token::Sign('+'), name, kind, ..] => Some((name, Kind::Auxiliary, affinity(kind))),
        [name, kind, role, ..] if role.is_word("primary") => Some((name, Kind::Key, affinity(kind))),
        [name, kind, role, ..] if role.is_word("partition") => Some((name, Kind::Partition, affinity(kind))),
        // This does not match `indexed by ...`: later releases keep such a column's vectors in other tables too.
        [name, element, Token::Quoted(length)] | [name, element, Token::Quoted(length), _, Token::Sign('='), _] => {
            let widths = [("float", 32), ("f32", 32), ("int8", 8), ("i8", 8), ("bit", 1)];
            let width = widths.iter().find(|(name, _)| element.text().to_ascii_lowercase().starts_with(name));
            let bits =
                width.zip(length.trim().parse::<u16>().ok()).map(|((_, width), length)| width * usize::from(length));
            bits.filter(|&bits| bits > 0 && bits % 8 == 0).map(|bits| (name, Kind::Vector { bits }, "BLOB"))
        }
        [name, kind, rest @ ..] if !matches!(rest.first(), Some(Token::Quoted(_))) => {
            scalar(kind).map(|(metadata, affinity)| (name, Kind::Metadata(metadata), affinity))
        }
        _ => None,
    };
    match known {
        Some((name, kind, affinity)) => Ok((name.text(), kind, affinity)),
        None => bail!("its column {} is of a kind that is not known", definition[0].text()),
    }
}
