//! Writes a model into an SQL database, with random keys, triggers and indexes, and reads it back.

use fastrand::Rng;
use serde_json::{Value, json};

use super::expected::{Model, OnDelete, Table};
use crate::fixture::{Engine, Sql};

struct Key {
    column_type: &'static str,
    /// What follows the table's columns.
    table_options: &'static str,
    /// An expression that makes a key from the row's number, which stands for `#`.
    value: &'static str,
}

const fn key(column_type: &'static str, table_options: &'static str, value: &'static str) -> Key {
    Key { column_type, table_options, value }
}

const SQLITE_KEYS: &[Key] = &[
    key("INTEGER", "", "# * 1000003 - 5000000"),
    key("TEXT", "", "'key ' || #"),
    key("TEXT COLLATE NOCASE", "WITHOUT ROWID", "'Key' || #"),
    key("BLOB", "WITHOUT ROWID", "CAST(char(0, 200) || # AS BLOB)"),
    key("REAL", "WITHOUT ROWID", "# + 0.5"),
    key("", "", "iif(# % 2, #, 'k' || #)"),
];

const POSTGRES_KEYS: &[Key] = &[
    key("bigint", "", "# * 1000003 - 5000000"),
    key("text", "", "'key ' || #"),
    key("bytea", "", "'\\x00c8'::bytea || int4send(#)"),
    key("numeric", "", "# + 0.5"),
    key("uuid", "", "md5('#')::uuid"),
];

/// What a table's delete trigger may do: nothing, copy the row into a table that the map covers, or keep a count.
const SIDE_EFFECTS: [&str; 3] = [
    "DELETE FROM tally WHERE deleted < 0",
    "INSERT INTO bin VALUES (old.owner, old.body)",
    "UPDATE tally SET deleted = deleted + 1",
];

pub struct Schema<'d> {
    database: &'d dyn Sql,
    /// The tables that have one of SQLite's full-text indexes.
    indexed: Vec<String>,
}

impl<'d> Schema<'d> {
    pub fn create(database: &'d dyn Sql, model: &Model, random: &mut Rng) -> Self {
        let engine = database.engine();
        let mut schema = Self { database, indexed: Vec::new() };
        let mut script = String::new();
        if engine == Engine::Sqlite {
            let journal = random.choice(["delete", "wal", "persist"]).unwrap();
            script += &format!("PRAGMA page_size = {}; PRAGMA journal_mode = {journal};", 512 << random.u8(..4));
        }
        script += "BEGIN; CREATE TABLE bin (owner text, body text); CREATE TABLE tally AS SELECT 0 AS deleted;";

        let mut above: Option<(&Table, &Key)> = None;
        for table in &model.tables {
            let key = random.choice(if engine == Engine::Sqlite { SQLITE_KEYS } else { POSTGRES_KEYS }).unwrap();
            script += &create_table(engine, table, key, above);
            if engine == Engine::Sqlite && random.bool() {
                script += &full_text_index(&table.name, random);
                schema.indexed.push(table.name.clone());
            }
            script += &delete_trigger(engine, &table.name, random.choice(SIDE_EFFECTS).unwrap());
            script += &insert_rows(table, key, above.map(|(table, _)| table));
            above = Some((table, key));
        }
        database.execute(&(script + "COMMIT"));
        schema
    }

    pub fn map(model: &Model) -> Value {
        let mut tables = json!({"bin": {"where": "owner = :subject"}, "tally": {"personal": false}});
        for table in &model.tables {
            tables[&table.name] = json!({"where": "owner = :subject OR partner = :subject"});
        }
        tables
    }

    pub fn assert_matches(&self, model: &Model, seed: u64) {
        let rows = |query: &str| self.database.rows(query);
        for (level, Table { name, rows: expected, .. }) in model.tables.iter().enumerate() {
            let above = &model.tables[level.saturating_sub(1)].name;
            let stored = rows(&format!(
                "SELECT number, body, (SELECT number FROM {above} AS above WHERE id = own.parent), owner, partner
                 FROM {name} AS own ORDER BY own.number"
            ));
            let lines = expected.iter().map(|(number, row)| {
                let parent = row.parent.map(|parent| parent.to_string()).unwrap_or_default();
                let [owner, partner] = [0, 1].map(|at| row.users.get(at).copied().unwrap_or_default());
                format!("{number}|{}|{parent}|{owner}|{partner}", row.body())
            });
            assert_eq!(stored, Vec::from_iter(lines), "seed {seed}");

            if self.indexed.contains(name) {
                let search = |word: &str| rows(&format!("SELECT rowid FROM {name}_search('{word}')"));
                assert_eq!(search("common").len(), expected.len(), "seed {seed}");
                for (number, row) in expected {
                    assert_eq!(search(&row.marker), [number.to_string()], "seed {seed}");
                }
            }
        }
        assert_eq!(rows("SELECT * FROM bin"), [""; 0], "seed {seed}");
        if self.database.engine() == Engine::Sqlite {
            assert_eq!(rows("PRAGMA foreign_key_check"), [""; 0], "seed {seed}");
            assert_eq!(rows("PRAGMA integrity_check"), ["ok"], "seed {seed}");
        }
    }
}

fn create_table(engine: Engine, table: &Table, key: &Key, above: Option<(&Table, &Key)>) -> String {
    let name = &table.name;
    let Key { column_type, table_options, .. } = key;
    let parent_type = match engine {
        Engine::Sqlite => "",
        Engine::Postgres => above.map_or(key, |(_, key)| key).column_type,
    };
    let action = match table.on_delete {
        OnDelete::Cascade => "CASCADE",
        OnDelete::SetNull => "SET NULL",
        OnDelete::Restrict => "NO ACTION",
    };
    let reference = above.map(|(above, _)| format!("REFERENCES {} ON DELETE {action}", above.name)).unwrap_or_default();
    format!(
        "CREATE TABLE {name} (id {column_type} PRIMARY KEY, number int UNIQUE, parent {parent_type} {reference},
                              owner text, partner text, body text) {table_options};
         CREATE INDEX {name}_by_body ON {name} (body);"
    )
}

fn insert_rows(table: &Table, key: &Key, above: Option<&Table>) -> String {
    let mut script = String::new();
    for (number, row) in &table.rows {
        let id = key.value.replace('#', &number.to_string());
        let parent = match above.zip(row.parent) {
            Some((above, parent)) => format!("(SELECT id FROM {} WHERE number = {parent})", above.name),
            None => "NULL".to_owned(),
        };
        let [owner, partner] = [0, 1].map(|at| row.users.get(at).map_or("NULL".to_owned(), |user| format!("'{user}'")));
        script += &format!(
            "INSERT INTO {} VALUES ({id}, {number}, {parent}, {owner}, {partner}, '{}');",
            table.name,
            row.body()
        );
    }
    script
}

fn delete_trigger(engine: Engine, table: &str, statement: &str) -> String {
    let head = format!(
        "CREATE TRIGGER {table}_more AFTER DELETE ON {table}
         FOR EACH ROW WHEN (old.partner IS NULL AND old.owner IS NOT NULL)"
    );
    match engine {
        Engine::Sqlite => format!("{head} BEGIN {statement}; END;"),
        Engine::Postgres => format!(
            "CREATE FUNCTION {table}_more() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {statement}; RETURN NULL; END $$;
             {head} EXECUTE FUNCTION {table}_more();"
        ),
    }
}

/// An index that has its own copy of the text, or reads it from the table, or has none.
fn full_text_index(table: &str, random: &mut Rng) -> String {
    let external = format!(", content = {table}, content_rowid = number");
    let options = random.choice(["", &external, ", content = ''"]).unwrap();
    let withdrawal = if options.is_empty() {
        format!("DELETE FROM {table}_search WHERE rowid = old.number")
    } else {
        format!("INSERT INTO {table}_search ({table}_search, rowid, body) VALUES ('delete', old.number, old.body)")
    };
    format!(
        "CREATE VIRTUAL TABLE {table}_search USING fts5(body{options});
         CREATE TRIGGER {table}_added AFTER INSERT ON {table}
         BEGIN INSERT INTO {table}_search (rowid, body) VALUES (new.number, new.body); END;
         CREATE TRIGGER {table}_removed AFTER DELETE ON {table} BEGIN {withdrawal}; END;"
    )
}
