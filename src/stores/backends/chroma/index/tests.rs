use std::fs;

use super::*;
use crate::base::fuzz;

/// Three nodes of two numbers, in room for four. The second is deleted.
fn sample() -> [Vec<u8>; 5] {
    let fields = [0_u64, 4, 3, 20, 12, 4].into_iter().flat_map(u64::to_le_bytes);
    let header = VERSION.to_le_bytes().into_iter().chain(fields).chain([0; 48]).collect();
    let node = |label: u8| [[0, 0, u8::from(label == 2), 0], [label; 4], [label; 4], [label, 0, 0, 0], [0; 4]].concat();
    [
        header,
        [3, 2, 1, 9].map(node).concat(),
        [3.0, 2.0, 1.0, 9.0].map(f32::to_le_bytes).concat(),
        vec![0, 0, 0, 0, 2, 0, 0, 0, 7, 7, 0, 0, 0, 0],
        b"\x80\x04}(\x8c\x0amax_seq_idK\x05\x8c\x0bid_to_label}(\x8c\x01aK\x01\x8c\x01bK\x02\x8c\x01cK\x03uu.".to_vec(),
    ]
}

fn read_with(folder: &Path, name: &str, bytes: &[u8]) -> Result<Vec<(String, Vec<u8>, f32)>> {
    for (file, sample) in FILES.into_iter().zip(sample()) {
        fs::write(folder.join(file), if file == name { bytes } else { &sample })?;
    }
    let index = Index::open(folder, 2)?.unwrap();
    let mut nodes = Vec::from_iter(index.saved()?.unwrap().nodes);
    nodes.sort();
    // What has passed the checks can be read.
    Ok(nodes.into_iter().map(|(id, node)| (id, index.vector(node).unwrap(), index.length(node).unwrap())).collect())
}

#[test]
fn a_live_node_is_found_by_its_label() {
    let found = read_with(tempfile::tempdir().unwrap().path(), "", &[]).unwrap();
    assert_eq!(found, [("a".to_owned(), vec![1; 8], 1.0), ("c".to_owned(), vec![3; 8], 3.0)]);
}

#[test]
fn a_file_that_is_cut_off_anywhere_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in FILES.into_iter().zip(sample()) {
        for length in 0..bytes.len() {
            let error = read_with(folder.path(), name, &bytes[..length]).unwrap_err();
            assert!(error.to_string().ends_with(name), "{name} at {length}: {error:#}");
        }
    }
}

#[test]
fn fuzz_index_files() {
    let folder = tempfile::tempdir().unwrap();
    // The first byte says which file the rest is.
    let samples: Vec<_> = (0..).zip(sample()).map(|(file, bytes)| [vec![file], bytes].concat()).collect();
    fuzz::run(&samples, |input| {
        let Some((&file, bytes)) = input.split_first() else { return false };
        let Ok(found) = read_with(folder.path(), FILES[usize::from(file) % FILES.len()], bytes) else { return false };
        assert!(found.iter().all(|(_, vector, _)| vector.len() == 8));
        true
    });
}
