//! Folders that mem0 and Chroma really wrote.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::world::*;

fn sample(name: &str) -> PathBuf {
    crate::samples("stores").join(name)
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn world_with(name: &str, options: &str) -> World {
    let world = World::new();
    for file in files(&sample(name)) {
        let copy = world.path("vectors").join(file.strip_prefix(sample(name)).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::write(copy, fs::read(file).unwrap()).unwrap();
    }
    world.ok(&format!("store add app vectors {options}"));
    world
}

fn vectors_found(world: &World, list: &str, subject: &str) -> usize {
    let contents: Vec<_> = files(world.folder()).into_iter().map(|file| fs::read(file).unwrap()).collect();
    let vectors = parse(&fs::read(sample(list)).unwrap());
    let vectors = vectors[subject].as_array().unwrap().iter().map(|vector| hex::decode(text(vector)).unwrap());
    vectors.filter(|vector| contents.iter().any(|bytes| memchr::memmem::find(bytes, vector).is_some())).count()
}

/// Returns the receipt.
fn erase_one_of_two(world: &World, list: &str) -> serde_json::Value {
    let export = |subject| world.prints(&format!("export --subject {subject}"));
    let (theirs, others) = (export("usr_42"), export("usr_7"));
    assert!(theirs.contains("canary0r11x") && others.contains("canary1r11x") && !theirs.contains("canary1r"));
    assert_eq!(["usr_42", "usr_7"].map(|subject| vectors_found(world, list, subject)), [12, 12]);
    world.falls_short("scan canary0r", "text_found");

    let receipt = world.delete_subject("usr_42");
    assert_eq!((&receipt["scrub"], &receipt["leaf_count"]), (&json!("complete"), &json!(theirs.lines().count())));
    assert_eq!(world.files_with(&["canary0r", "usr_42"]), [""; 0]);
    assert_eq!(["usr_42", "usr_7"].map(|subject| vectors_found(world, list, subject)), [0, 12]);
    assert_eq!(export("usr_7"), others);
    world.ok("scan canary0r");
    world.ok("check");
    world.assert_sound();
    receipt
}

#[test]
fn a_subject_goes_from_mem0s_qdrant_folder() {
    let world = world_with("mem0-qdrant", "--preset mem0 --history vectors/history.db");
    let receipt = erase_one_of_two(&world, "vectors-qdrant.json");
    assert_eq!((&receipt["stores"][0]["rows_deleted"]["mem0"], &receipt["coverage"]), (&json!(12), &json!("full")));
}

#[test]
fn a_subject_goes_from_a_chroma_folder() {
    let receipt = erase_one_of_two(&world_with("chroma", "--preset chroma"), "vectors.json");
    assert_eq!((&receipt["stores"][0]["rows_deleted"], &receipt["coverage"]), (&json!({"notes": 12}), &json!("full")));
}
