use ct_merkle::mem_backed_tree::MemoryBackedTree;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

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
