//! The Merkle tree against published test vectors, which are not in this repository. `cargo test` leaves this out:
//! set `RFC6962_VECTORS` to a folder of cases from transparency-dev/merkle, and run `cargo test --test rfc6962`.

// The crate has no library, so the tree's source is compiled again here, with the one macro that it needs.
#[path = "../src/base"]
mod base {
    pub mod names;
}
#[allow(dead_code, reason = "the binary uses the rest")]
#[path = "../src/proof"]
mod proof {
    pub mod merkle;
}

use proof::merkle::{Hash, includes, leaf, root};
use serde_json::Value;

#[test]
fn agrees_with_published_vectors() {
    let folder = std::path::PathBuf::from(std::env::var("RFC6962_VECTORS").expect("RFC6962_VECTORS must be set"));
    let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();
    let cases = |name| read(name).lines().map(|line| serde_json::from_str(line).unwrap()).collect::<Vec<Value>>();
    let hash = |value: &Value| Hash::from_base64(value.as_str()?);

    let known: Value = serde_json::from_str(&read("roots.json")).unwrap();
    let inputs = known["leafInputsHex"].as_array().unwrap();
    let leaves: Vec<_> = inputs.iter().map(|input| leaf(hex::decode(input.as_str().unwrap()).unwrap())).collect();
    let roots: Vec<_> = (0..=leaves.len()).map(|size| root(&leaves[..size])).collect();
    assert_eq!(serde_json::to_value(&leaves).unwrap(), known["leafHashesHex"]);
    assert_eq!(serde_json::to_value(&roots).unwrap(), known["rootsHexBySize"]);

    let inclusion = cases("inclusion.jsonl");
    assert!(inclusion.len() > 50);
    for case in inclusion {
        let accepted = (|| {
            let path = case["proof"].as_array().into_iter().flatten().map(hash).collect::<Option<Vec<_>>>()?;
            let size = case["treeSize"].as_u64()?;
            let index = case["leafIdx"].as_u64()?;
            Some(includes(hash(&case["root"])?, size, index, hash(&case["leafHash"])?, &path))
        })();
        assert_eq!(accepted != Some(true), case["wantErr"], "{case}");
    }

    // Extension is checked by recomputing the older root from the log, so only the roots apply.
    let consistent: Vec<_> =
        cases("consistency.jsonl").into_iter().filter(|case| case["desc"] == "happy path").collect();
    assert!(consistent.len() > 3);
    for case in consistent {
        for (size, root) in [("size1", "root1"), ("size2", "root2")] {
            assert_eq!(Some(roots[case[size].as_u64().unwrap() as usize]), hash(&case[root]), "{case}");
        }
    }
}
