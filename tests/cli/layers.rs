//! The source keeps to the layers of `docs/architecture.md`.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&[&str]; 10] = [
    &["base"],
    &["keys", "sqlite_file", "proof", "decode"],
    &["scan"],
    &["ledger"],
    &["audit"],
    &["stores"],
    &["subjects", "import"],
    &["erasure"],
    &["ops"],
    &["cli", "main.rs"],
];

/// Each file's path below `src/`, and its text.
fn sources() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut folders, mut files) = (vec![root.clone()], Vec::new());
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                files.push((path.strip_prefix(&root).unwrap().to_owned(), fs::read_to_string(&path).unwrap()));
            }
        }
    }
    files
}

#[test]
fn no_module_uses_one_above_it() {
    for (path, text) in sources() {
        let layer = LAYERS.iter().position(|layer| layer.iter().any(|module| path.starts_with(module))).unwrap();
        for above in LAYERS[layer + 1..].concat() {
            assert!(!text.contains(&format!("crate::{above}")), "{} uses {above}", path.display());
        }
    }
}

#[test]
fn only_the_backends_and_the_ledger_can_open_a_database() {
    let openers = ["Connection::open", "sqlite_file::open", "open_until(", "open_untouched_until("];
    let opens = |text: &str| openers.iter().any(|opener| text.split("#[cfg(test)]").next().unwrap().contains(opener));
    let opening: Vec<_> =
        sources().into_iter().filter(|(path, text)| !path.ends_with("tests.rs") && opens(text)).collect();
    assert!(!opening.is_empty());
    for (path, _) in opening {
        assert!(
            ["sqlite_file", "scan", "stores/backends", "ledger"].iter().any(|folder| path.starts_with(folder)),
            "{}",
            path.display()
        );
    }
    let mut boundary = sources().into_iter().filter(|(path, _)| path.parent() == Some(Path::new("stores")));
    assert!(!boundary.any(|(_, text)| text.contains("rusqlite") || text.contains("pub mod sqlite")));
}
