//! Recognises an SQLite file.

use std::fs::File;
use std::io::Read;
use std::path::Path;

/// This process must have no connection to the file, because closing it here would drop that connection's locks.
pub fn is_database(path: &Path) -> bool {
    let mut header = [0; 16];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header == *b"SQLite format 3\0"
}
