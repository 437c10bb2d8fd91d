//! Tests on files that are not in this repository. `cargo test` leaves them out: run `cargo test --test samples`.
//!
//! `SAMPLES` names a folder of what Haki and the libraries wrote, with `haki`, `mem0`, `older`, `postgres` and
//! `stores` in it.

#[path = "../support/discover.rs"]
mod discover;
mod libraries;
mod older;
#[path = "../support/package.rs"]
mod package;
mod postgres;
#[expect(dead_code, reason = "the other test targets use the rest")]
#[path = "../support/server.rs"]
mod server;
mod vectors;
#[expect(dead_code, reason = "the other test targets use the rest")]
#[path = "../support/world.rs"]
mod world;

use std::path::PathBuf;

fn samples(folder: &str) -> PathBuf {
    PathBuf::from(std::env::var("SAMPLES").expect("SAMPLES must name the folder of samples")).join(folder)
}

impl package::Package {
    /// For a store of the samples, in which usr_42 has twelve texts.
    #[track_caller]
    fn assert_shows_usr_42_alone(&self, store: &str) {
        let told = self.page.split("Technical details").next().unwrap();
        for number in 0..12 {
            assert!(
                told.contains(&format!("note {number} is canary0r{number}x, said in passing")),
                "{store}: {number}"
            );
        }
        assert!(self.messages().iter().all(|(_, text)| text.contains("canary0r")), "{store}");
        assert!(!self.holds("canary1r") && !self.holds("usr_7") && self.files.is_empty(), "{store}");
    }
}
