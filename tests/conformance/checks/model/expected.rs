//! Generates a store's rows, and works out what an erasure should do to them.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

pub const USERS: [&str; 4] = ["ida", "jon", "kim", "lev"];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// No row has a parent. A row of two users is shared, and stays.
    Records,
    /// Each table but the first has a foreign key to the one before. A row of two users goes with either.
    Tables,
}

#[derive(Clone, Copy, PartialEq)]
pub enum OnDelete {
    Cascade,
    SetNull,
    Restrict,
}

pub struct Row {
    /// Those whom the map gives it to.
    pub users: Vec<&'static str>,
    /// Its number in the table before.
    pub parent: Option<u64>,
    pub marker: String,
    filler_words: usize,
}

impl Row {
    pub fn body(&self) -> String {
        format!("common {} {}", self.marker, "filler ".repeat(self.filler_words))
    }
}

pub struct Table {
    pub name: String,
    pub on_delete: OnDelete,
    /// By their numbers.
    pub rows: BTreeMap<u64, Row>,
}

pub struct Model {
    shape: Shape,
    pub tables: Vec<Table>,
    pub held: Option<&'static str>,
}

#[derive(Default)]
pub struct Erased {
    pub markers: Vec<String>,
    /// How many rows went from each table.
    pub counts: BTreeMap<String, u64>,
    /// How many of the user's rows stay.
    pub staying: u64,
}

impl Model {
    pub fn generate(shape: Shape, random: &mut Rng) -> Self {
        let mut model = Self { shape, tables: Vec::new(), held: random.bool().then_some(USERS[3]) };
        for level in 0..random.usize(2..=4) {
            let on_delete = random.choice([OnDelete::Cascade, OnDelete::SetNull, OnDelete::Restrict]).unwrap();
            let rows = (1..random.u64(10..40)).map(|number| (number, model.generate_row(on_delete, random))).collect();
            model.tables.push(Table { name: format!("level{level}"), on_delete, rows });
        }
        model
    }

    /// A row of the table that comes next.
    fn generate_row(&self, on_delete: OnDelete, random: &mut Rng) -> Row {
        let user_count = random.choice([1, 1, 1, 2, 0]).unwrap();
        let mut users: Vec<_> = (0..user_count).map(|_| random.choice(USERS).unwrap()).collect();
        let mut parent = None;
        if let (Shape::Tables, Some(above)) = (self.shape, self.tables.last()) {
            let (&number, parent_row) = random.choice(&above.rows).unwrap();
            // A row that its parent cannot leave behind must be its parent's owners', or the store fails.
            if on_delete == OnDelete::Restrict {
                users = parent_row.users.clone();
            }
            if on_delete != OnDelete::Restrict || !users.is_empty() {
                parent = Some(number);
            }
        }
        let marker = std::iter::repeat_with(|| random.lowercase()).take(14).collect();
        Row { users, parent, marker, filler_words: random.choice([1, 20, 400]).unwrap() }
    }

    fn is_held(&self, level: usize, row: &Row) -> bool {
        match row.parent {
            Some(parent) if row.users.is_empty() && self.tables[level].on_delete == OnDelete::Cascade => {
                self.is_held(level - 1, &self.tables[level - 1].rows[&parent])
            }
            _ => self.held.is_some_and(|user| row.users.contains(&user)),
        }
    }

    fn must_stay(&self, user: &str, level: usize, number: u64) -> bool {
        let row = &self.tables[level].rows[&number];
        let is_anothers = match self.shape {
            Shape::Records => row.users.iter().any(|&other| other != user),
            Shape::Tables => !row.users.is_empty() && !row.users.contains(&user),
        };
        let is_kept_by_a_child = self.tables.get(level + 1).is_some_and(|below| {
            let mut children = below.rows.iter().filter(|(_, child)| child.parent == Some(number));
            children.any(|(&child_number, child)| {
                self.is_held(level + 1, child)
                    || (below.on_delete != OnDelete::SetNull && self.must_stay(user, level + 1, child_number))
            })
        });
        let may_be_held = self.held.is_some() && row.users.is_empty();
        self.is_held(level, row) || may_be_held || is_anothers || is_kept_by_a_child
    }

    pub fn erase(&mut self, user: &str) -> Erased {
        let mut erased = Erased::default();
        let mut to_delete = BTreeSet::new();
        for (level, table) in self.tables.iter().enumerate() {
            for (&number, row) in &table.rows {
                let follows_its_parent = table.on_delete == OnDelete::Cascade
                    && row.parent.is_some_and(|parent| to_delete.contains(&(level - 1, parent)));
                if follows_its_parent || (row.users.contains(&user) && !self.must_stay(user, level, number)) {
                    to_delete.insert((level, number));
                } else if row.users.contains(&user) {
                    erased.staying += 1;
                }
            }
        }
        for (level, number) in to_delete {
            let table = &mut self.tables[level];
            erased.markers.push(table.rows.remove(&number).unwrap().marker);
            *erased.counts.entry(table.name.clone()).or_default() += 1;
            let below = self.tables.get_mut(level + 1).into_iter().flat_map(|table| table.rows.values_mut());
            for child in below.filter(|row| row.parent == Some(number)) {
                child.parent = None;
            }
        }
        erased
    }
}
