//! Erasures in generated stores, against a model. `ROUNDS=500 cargo test --release store_model` is the long run.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use rusqlite::Connection;
use serde_json::{Map, Value, json};

use crate::app::*;
use crate::world::*;

const USERS: [&str; 4] = ["ida", "jon", "kim", "lev"];
/// A key's declaration, how its table ends, and an expression that makes one from the number `?1`.
const KEYS: [(&str, &str, &str); 6] = [
    ("INTEGER", "", "?1 * 1000003 - 5000000"),
    ("TEXT", "", "'key ' || ?1"),
    ("TEXT COLLATE NOCASE", "WITHOUT ROWID", "'Key' || ?1"),
    ("BLOB", "WITHOUT ROWID", "CAST(char(0, 200) || ?1 AS BLOB)"),
    ("REAL", "WITHOUT ROWID", "?1 + 0.5"),
    ("", "", "iif(?1 % 2, ?1, 'k' || ?1)"),
];

#[derive(Clone, Copy, PartialEq)]
enum Tie {
    Cascade,
    Clear,
    Restrict,
}

struct Row {
    /// Those whom the map gives it to.
    users: Vec<&'static str>,
    parent: Option<usize>,
    marker: String,
}

struct Model {
    /// Each table but the first has a foreign key to the one before.
    tables: Vec<(Tie, BTreeMap<usize, Row>)>,
    indexes: Vec<String>,
    held: Option<&'static str>,
}

fn marker(random: &mut Rng) -> String {
    std::iter::repeat_with(|| random.lowercase()).take(14).collect()
}

fn full_text(table: &str, random: &mut Rng) -> String {
    let (options, withdrawal) = match random.u8(..3) {
        0 => (String::new(), format!("DELETE FROM {table}_search WHERE rowid = old.number")),
        kind => (
            if kind == 1 {
                format!(", content = {table}, content_rowid = number")
            } else {
                ", content = ''".to_owned()
            },
            format!("INSERT INTO {table}_search ({table}_search, rowid, body) VALUES ('delete', old.number, old.body)"),
        ),
    };
    format!(
        "CREATE VIRTUAL TABLE {table}_search USING fts5(body{options});
         CREATE TRIGGER {table}_added AFTER INSERT ON {table}
         BEGIN INSERT INTO {table}_search (rowid, body) VALUES (new.number, new.body); END;
         CREATE TRIGGER {table}_removed AFTER DELETE ON {table} BEGIN {withdrawal}; END;"
    )
}

impl Model {
    fn generate(world: &World, app: &Connection, random: &mut Rng) -> Self {
        let mut model = Self { tables: Vec::new(), indexes: Vec::new(), held: random.bool().then_some(USERS[3]) };
        let mut rules =
            Map::from_iter([("bin".to_owned(), by_user()), ("tally".to_owned(), json!({"personal": false}))]);
        let size = 512 << random.u8(..4);
        let journal = ["delete", "wal", "persist"][random.usize(..3)];
        let start = format!("PRAGMA page_size = {size}; PRAGMA journal_mode = {journal}");
        app.execute_batch(&format!(
            "{start}; CREATE TABLE bin (user, body); CREATE TABLE tally AS SELECT 0 AS deleted"
        ))
        .unwrap();
        for level in 0..random.usize(2..=4) {
            model.add_table(app, level, random);
            rules.insert(format!("t{level}"), json!({"where": "user = :subject OR partner = :subject"}));
        }
        attach(world, rules.into());
        if let Some(user) = model.held {
            world.ok(&format!("hold add {user} --reason dispute"));
        }
        model
    }

    fn add_table(&mut self, app: &Connection, level: usize, random: &mut Rng) {
        let (name, (declared, ending, key)) = (format!("t{level}"), KEYS[random.usize(..KEYS.len())]);
        let (tie, action) =
            [(Tie::Cascade, "CASCADE"), (Tie::Clear, "SET NULL"), (Tie::Restrict, "NO ACTION")][random.usize(..3)];
        let above = format!("t{}", level.saturating_sub(1));
        let reference = if level == 0 { String::new() } else { format!("REFERENCES {above} ON DELETE {action}") };
        let mut script = format!(
            "CREATE TABLE {name} (id {declared} PRIMARY KEY, number UNIQUE, parent {reference}, user, partner, body) {ending};
             CREATE INDEX {name}_by_body ON {name} (body);"
        );
        if random.bool() {
            script += &full_text(&name, random);
            self.indexes.push(format!("{name}_search"));
        }
        let side_effect =
            ["SELECT 1", "INSERT INTO bin VALUES (old.user, old.body)", "UPDATE tally SET deleted = deleted + 1"];
        let side_effect = side_effect[random.usize(..3)];
        script += &format!(
            "CREATE TRIGGER {name}_more AFTER DELETE ON {name} WHEN old.partner IS NULL AND old.user NOT NULL BEGIN {side_effect}; END"
        );
        app.execute_batch(&script).unwrap();

        let (mut rows, insert) = (
            BTreeMap::new(),
            format!("INSERT INTO {name} VALUES ({key}, ?1, (SELECT id FROM {above} WHERE number = ?2), ?3, ?4, ?5)"),
        );
        for number in 1..random.usize(10..40) {
            let parent = self.tables.last().and_then(|(_, rows)| random.choice(rows.keys().copied()));
            let mut users: Vec<_> =
                (0..[1, 1, 1, 2, 0][random.usize(..5)]).map(|_| USERS[random.usize(..USERS.len())]).collect();
            // A row that its parent cannot leave behind must be its parent's owners', or the store fails.
            if let (Tie::Restrict, Some(parent)) = (tie, parent) {
                users = self.tables[level - 1].1[&parent].users.clone();
            }
            let parent = if tie == Tie::Restrict && users.is_empty() { None } else { parent };
            let row = Row { users, parent, marker: marker(random) };
            let body = format!("common {} {}", row.marker, "filler ".repeat([1, 20, 400][random.usize(..3)]));
            app.execute(&insert, (number, parent, row.users.first(), row.users.get(1), body)).unwrap();
            rows.insert(number, row);
        }
        self.tables.push((tie, rows));
    }

    fn children(&self, level: usize, number: usize) -> Vec<(Tie, usize)> {
        let Some((tie, rows)) = self.tables.get(level + 1) else { return Vec::new() };
        rows.iter().filter(|(_, row)| row.parent == Some(number)).map(|(&child, _)| (*tie, child)).collect()
    }

    fn is_held(&self, level: usize, number: usize) -> bool {
        let (tie, row) = (self.tables[level].0, &self.tables[level].1[&number]);
        let hangs_from_held =
            || tie == Tie::Cascade && row.parent.is_some_and(|parent| self.is_held(level - 1, parent));
        self.held.is_some_and(|user| row.users.contains(&user)) || (row.users.is_empty() && hangs_from_held())
    }

    fn must_stay(&self, user: &str, level: usize, number: usize) -> bool {
        let users = &self.tables[level].1[&number].users;
        let keeps_it = |&(tie, child): &(Tie, usize)| {
            self.is_held(level + 1, child) || (tie != Tie::Clear && self.must_stay(user, level + 1, child))
        };
        self.is_held(level, number)
            || !(users.is_empty() || users.contains(&user))
            || self.children(level, number).iter().any(keeps_it)
    }

    /// Returns the markers that went, how many rows went from each table, and how many of the user's stay.
    fn erase(&mut self, user: &str) -> (Vec<String>, Value, u64) {
        let (mut doomed, mut staying) = (BTreeSet::new(), 0);
        for (level, (tie, rows)) in self.tables.iter().enumerate() {
            for (&number, row) in rows {
                let follows =
                    *tie == Tie::Cascade && row.parent.is_some_and(|parent| doomed.contains(&(level - 1, parent)));
                if follows || (row.users.contains(&user) && !self.must_stay(user, level, number)) {
                    doomed.insert((level, number));
                } else {
                    staying += u64::from(row.users.contains(&user));
                }
            }
        }
        let (mut markers, mut counts) = (Vec::new(), BTreeMap::<_, u64>::new());
        for (level, number) in doomed {
            markers.push(self.tables[level].1.remove(&number).unwrap().marker);
            *counts.entry(format!("t{level}")).or_default() += 1;
            let below = self.tables.get_mut(level + 1).into_iter().flat_map(|(_, rows)| rows.values_mut());
            below.filter(|row| row.parent == Some(number)).for_each(|row| row.parent = None);
        }
        (markers, json!(counts), staying)
    }

    fn assert_matches(&self, app: &Connection) {
        for (level, (_, rows)) in self.tables.iter().enumerate() {
            let above = format!("t{}", level.saturating_sub(1));
            let sql = format!(
                "SELECT number, substr(body, 8, 14), (SELECT number FROM {above} AS above WHERE id = own.parent), user, partner
                 FROM t{level} AS own ORDER BY number"
            );
            type Stored = (usize, String, Option<usize>, Option<String>, Option<String>);
            let stored: Vec<Stored> =
                app.prepare(&sql).unwrap().query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
            let user = |row: &Row, position: usize| row.users.get(position).map(ToString::to_string);
            let expected =
                rows.iter().map(|(&number, row)| (number, row.marker.clone(), row.parent, user(row, 0), user(row, 1)));
            assert_eq!(stored, Vec::from_iter(expected));

            let index = format!("t{level}_search");
            if self.indexes.contains(&index) {
                assert_eq!(count(app, &format!("{index}('common')")), rows.len() as u64);
                assert!(
                    rows.iter()
                        .all(|(number, row)| count(app, &format!("{index}('{}') WHERE rowid = {number}", row.marker))
                            == 1)
                );
            }
        }
        assert_eq!([count(app, "bin"), count(app, "pragma_foreign_key_check")], [0, 0]);
        assert_intact(app);
    }
}

fn total(counts: &Value) -> u64 {
    counts.as_object().unwrap().values().map(|count| count.as_u64().unwrap()).sum()
}

#[test]
fn the_dry_run_the_real_run_and_the_model_agree() {
    let (mut held, mut shared) = (0, 0);
    for seed in 0..rounds(12) {
        let (world, mut random) = (World::new(), Rng::with_seed(seed));
        let app = world.connect("app.db");
        let mut model = Model::generate(&world, &app, &mut random);
        for user in &USERS[..2] {
            let (mut plan, mut receipt) = (world.ok(&(delete(user) + " --dry-run")), world.delete_subject(user));
            assert_eq!(receipt["scrub"], "complete", "seed {seed}");
            for document in [&mut plan, &mut receipt] {
                document["stores"][0]["scrub"].take();
            }
            for field in ["stores", "proof_hash", "coverage", "warnings"] {
                assert_eq!(plan[field], receipt[field], "seed {seed}");
            }
            let ((markers, deleted, staying), report) = (model.erase(user), &receipt["stores"][0]);
            assert_eq!(report["rows_deleted"], deleted, "seed {seed}");
            assert_eq!(total(&report["rows_held"]) + total(&report["rows_shared"]), staying, "seed {seed}");
            (held, shared) = (held + total(&report["rows_held"]), shared + total(&report["rows_shared"]));
            model.assert_matches(&app);
            // An index stores a word without the start that it shares with the one before.
            let tails: Vec<_> = markers.iter().map(|marker| &marker[4..]).chain(["no marker"]).collect();
            assert_eq!(world.files_with(&tails), [""; 0], "seed {seed}");
        }
    }
    assert!(held > 0 && shared > 0);
}
