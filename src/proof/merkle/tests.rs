use ct_merkle::mem_backed_tree::MemoryBackedTree;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value;

use super::*;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6962), failure_persistence: None, ..Default::default() })]

    #[test]
    fn agrees_with_ct_merkle(items in prop::collection::vec(any::<Vec<u8>>(), 1..150), pick: prop::sample::Index) {
        let mut theirs = MemoryBackedTree::<Sha256, Vec<u8>>::new();
        let mut ours = Frontier::default();
        let mut stored = Vec::new();
        for item in &items {
            theirs.push(item.clone());
            stored.push(ours.push(leaf(item)));
            prop_assert_eq!(ours.root().0.to_vec(), theirs.root().as_bytes().to_vec());
        }
        let index = pick.index(items.len());
        let size = items.len() as u64;
        let mut full = |last: u64, height: u32| Ok::<_, ()>(stored[last as usize][height as usize]);
        let path = inclusion_path(index as u64, size, &mut full).unwrap();
        prop_assert_eq!(Hash::pack(&path), theirs.prove_inclusion(index).as_bytes().to_vec());
        prop_assert_eq!(Frontier::load(0, size, &mut full).unwrap().root(), ours.root());
        prop_assert!(includes(ours.root(), size, index as u64, leaf(&items[index]), &path));
        prop_assert!(!includes(ours.root(), size, index as u64 + 1, leaf([7; 200]), &path));
        let last = inclusion_path(size - 1, size, &mut full).unwrap();
        prop_assert!(!includes(ours.root(), size, size, leaf(&items[items.len() - 1]), &last));
    }
}

#[test]
#[ignore = "needs RFC6962_VECTORS, a folder of cases from transparency-dev/merkle"]
fn agrees_with_published_vectors() {
    let folder = std::path::PathBuf::from(std::env::var("RFC6962_VECTORS").unwrap());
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
