//! What earlier versions of the libraries wrote. In each, `usr_42` said `HAZEL42` and `usr_7` said `KEEP7`.

use std::fs;

use serde_json::json;
use walkdir::WalkDir;

use crate::samples;
use crate::world::*;

/// Attaches a writable copy of the sample.
fn attached(sample: &str, preset: &str) -> World {
    let world = World::new();
    let older = samples("older");
    for entry in WalkDir::new(older.join(sample)).into_iter().map(Result::unwrap) {
        let copy = world.folder().join(entry.path().strip_prefix(&older).unwrap());
        if entry.file_type().is_dir() {
            fs::create_dir(copy).unwrap();
        } else {
            fs::write(copy, fs::read(entry.path()).unwrap()).unwrap();
        }
    }
    world.ok(&format!("store add app {sample} --preset {preset}"));
    world
}

#[test]
fn one_user_goes_and_the_other_stays() {
    for (sample, preset) in [
        ("agno-2.0.db", "agno"),
        ("agno-2.2.db", "agno"),
        ("chroma-1.1", "chroma"),
        ("chroma-1.4", "chroma"),
        ("google-adk-1.15.db", "google-adk"),
    ] {
        let world = attached(sample, preset);
        let others = world.prints("export --subject usr_7");
        assert!(others.contains("KEEP7") && world.holds("HAZEL42"), "{sample}");
        assert_eq!(world.delete_subject("usr_42")["coverage"], "full", "{sample}");
        world.assert_gone("HAZEL42");
        assert_eq!(world.prints("export --subject usr_7"), others, "{sample}");
    }
}

#[test]
fn a_session_of_two_agno_users_stays_and_is_admitted_to_both() {
    let world = attached("agno-2.3-two-users.db", "agno");
    for subject in ["usr_7", "usr_42"] {
        assert_eq!(world.delete_subject(subject)["stores"][0]["rows_shared"], json!({"agno_sessions": 1}));
    }
    assert_eq!(count(&world.connect("agno-2.3-two-users.db"), "agno_sessions WHERE session_id = 'group'"), 1);
}
