//! Erasures in generated stores, against a model.
//! `ROUNDS=500 cargo test --release --test conformance with_the_model` is the long run.

mod expected;
mod schema;

use fastrand::Rng;
use serde_json::json;

use self::expected::{Model, Shape, USERS};
use self::schema::Schema;
use crate::fixture::{Capability, Kind, Record};
use crate::site::*;
use crate::world::*;

checks! {
    random_records_agree_with_the_model: [],
    random_tables_agree_with_the_model: [Sql],
}

/// Counts the rows that stayed over all rounds, to show that the generator makes such rows.
#[derive(Default)]
struct Stayed {
    held: u64,
    shared: u64,
}

impl Stayed {
    /// Erases the user from the site and from the model, and compares the dry run, the real run and the model.
    fn erase(&mut self, site: &Site, model: &mut Model, user: &str, seed: u64) {
        let forget = format!("forget subject {user} --mode delete --yes");
        let mut plan = site.world.ok(&format!("{forget} --dry-run"));
        let mut receipt = site.world.ok(&forget);
        if site.kind.can(Capability::CompleteScrub) {
            assert_eq!(receipt["scrub"], "complete", "seed {seed}");
            assert_eq!(plan["warnings"], receipt["warnings"], "seed {seed}");
        } else {
            // A limited scrub adds what it could not reach, and warns of that.
            plan["stores"][0]["out_of_reach"].take();
            receipt["stores"][0]["out_of_reach"].take();
        }
        plan["stores"][0]["scrub"].take();
        receipt["stores"][0]["scrub"].take();
        for field in ["stores", "proof_hash", "coverage"] {
            assert_eq!(plan[field], receipt[field], "seed {seed}");
        }

        let erased = model.erase(user);
        let held = total(&report(&receipt)["rows_held"]);
        let shared = total(&report(&receipt)["rows_shared"]);
        assert_eq!(report(&receipt)["rows_deleted"], json!(erased.counts), "seed {seed}");
        assert_eq!(held + shared, erased.staying, "seed {seed}");
        self.held += held;
        self.shared += shared;

        // A full-text index stores a word without the start that it shares with the one before.
        let tails: Vec<_> = erased.markers.iter().map(|marker| &marker[4..]).chain(["no marker"]).collect();
        site.assert_scrubbed(&Vec::from_iter(tails.iter().map(|tail| tail.as_bytes().to_vec())));
        assert_eq!(site.world.files_with(&tails), [""; 0], "seed {seed}");
    }
}

fn place_hold(site: &Site, model: &Model) {
    if let Some(user) = model.held {
        site.world.ok(&format!("hold add {user} --reason dispute"));
    }
}

/// What every kind can express: records with up to two owners, and no references between them.
fn random_records_agree_with_the_model(kind: &'static Kind) {
    let mut stayed = Stayed::default();
    for seed in 0..rounds(4) {
        let mut model = Model::generate(Shape::Records, &mut Rng::with_seed(seed));
        let mut site = Site::new(kind);
        for table in &model.tables {
            let records =
                table.rows.iter().map(|(&number, row)| Record { text: row.body(), ..Record::new(number, &row.users) });
            site.put(&table.name, &Vec::from_iter(records));
        }
        site.attach();
        // The users have plain ids, and each is the same person in every collection.
        let (address, options) = (site.store.address(), site.store.attach_options(&site.world));
        site.world.ok(&format!("store add app {address} {options} --same-ids-as app"));
        place_hold(&site, &model);
        let mut records = site.store.dump();
        for user in &USERS[..2] {
            stayed.erase(&site, &mut model, user, seed);
            records.retain(|(collection, id), _| {
                let table = model.tables.iter().find(|table| table.name == *collection).unwrap();
                table.rows.keys().any(|&number| uuid(number) == *id)
            });
            assert!(site.store.dump() == records, "seed {seed}");
        }
    }
    assert!(stayed.held > 0 && stayed.shared > 0);
}

/// Tables with foreign keys, triggers, indexes and keys of every type.
fn random_tables_agree_with_the_model(kind: &'static Kind) {
    let mut stayed = Stayed::default();
    for seed in 0..rounds(12) {
        let mut random = Rng::with_seed(seed);
        let mut model = Model::generate(Shape::Tables, &mut random);
        let site = Site::new(kind);
        let schema = Schema::create(site.sql(), &model, &mut random);
        site.world.ok(&site.adding("app", Schema::map(&model)));
        place_hold(&site, &model);
        for user in &USERS[..2] {
            stayed.erase(&site, &mut model, user, seed);
            schema.assert_matches(&model, seed);
        }
    }
    assert!(stayed.held > 0 && stayed.shared > 0);
}
