//! Seeded mutation fuzzing. `FUZZ_SECONDS=180 cargo test --release fuzz` is the long run.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;

const QUICK_ROUNDS: u64 = 3_000;
const EDGE_BYTES: &[u8] = b"\0\x01\x02\x05\x7f\x80\xff\r\n\t \"'\\{}[](),:;+=-0";

/// Calls `parse` on mutated copies of the samples. `parse` asserts its invariants, and returns whether it accepted the
/// input. Accepted inputs are mutated further.
pub fn run(samples: &[impl AsRef<[u8]>], mut parse: impl FnMut(&[u8]) -> bool) {
    let seconds = std::env::var("FUZZ_SECONDS").map_or(0, |seconds| seconds.parse().unwrap());
    let deadline = Instant::now() + Duration::from_secs(seconds);
    let mut random = Rng::with_seed(1);
    let mut rounds = 0;
    let mut accepted = 0;
    let mut last_accepted = samples[0].as_ref().to_vec();
    assert!(samples.iter().all(|sample| parse(sample.as_ref())), "a sample is refused as it is");
    while rounds < QUICK_ROUNDS || Instant::now() < deadline {
        let sample = samples[random.usize(..samples.len())].as_ref();
        let mut input = if random.bool() { sample.to_vec() } else { last_accepted.clone() };
        for _ in 0..1 << random.u32(..3) {
            mutate(&mut input, sample, &mut random);
        }
        rounds += 1;
        match catch_unwind(AssertUnwindSafe(|| parse(&input))) {
            Ok(true) => {
                last_accepted = input;
                accepted += 1;
            }
            Ok(false) => {}
            Err(_) => panic!("round {rounds} failed on b\"{}\"", input.escape_ascii()),
        }
    }
    println!("{rounds} inputs, {accepted} accepted");
}

fn mutate(input: &mut Vec<u8>, donor: &[u8], random: &mut Rng) {
    let mut stretch = |length: usize| {
        // Headers affect parsing the most, so a quarter of the changes are made there.
        let reach = if random.u8(..4) == 0 { length.min(24) } else { length };
        let start = random.usize(..=reach);
        let longest = 1 << random.u32(..7);
        start..length.min(start + random.usize(1..=longest))
    };
    let range = stretch(input.len());
    let borrowed = &donor[stretch(donor.len())];
    let at = range.start;
    let edge = EDGE_BYTES[random.usize(..EDGE_BYTES.len())];
    match (random.u8(..9), input.get_mut(at)) {
        (0, Some(byte)) => *byte ^= 1 << random.u8(..8),
        (1, Some(byte)) => *byte = random.u8(..),
        (2, Some(byte)) => *byte = byte.wrapping_add_signed(random.i8(-4..=4)),
        (3, Some(byte)) => *byte = edge,
        (4, _) => input[range].fill(edge),
        (5, _) => input[at..].iter_mut().zip(borrowed).for_each(|(byte, new)| *byte = *new),
        (6, _) => drop(input.drain(range)),
        (7, _) => drop(input.splice(at..at, borrowed.iter().copied())),
        _ => input.insert(at, edge),
    }
}
