//! Undoes the normalising of a vector in a cosine index.
//!
//! Multiplying by the length is not enough: Chroma normalises the result again, and most vectors would
//! come out rounded differently after every erasure.

use anyhow::{Result, ensure};

/// How far a normalised vector's length may be from 1.
const TOLERANCE: f32 = 0.01;
/// Chroma's guard against dividing by zero.
const TINY: f32 = 1e-30;

/// Returns a vector that Chroma normalises to exactly this node and this length. If there is none,
/// returns one that is off by a rounding error.
pub fn original(node: &[f32], length: f32) -> Result<Vec<f32>> {
    // In any other index the lengths are uninitialised memory.
    let is_normalised = length == 0.0 || (length_of(node.iter().copied()) - 1.0).abs() < TOLERANCE;
    ensure!(is_normalised, "a cosine index has a vector that is not normalised");
    // Each component has a smallest and a largest possible value. Use the largest for just enough components to
    // reach the stored length.
    let choices: Vec<_> = node.iter().map(|&number| preimages(number, length)).collect();
    let with_larger = |count| choices.iter().enumerate().map(move |(at, choice)| choice[usize::from(at < count)]);
    let count = Vec::from_iter(0..node.len()).partition_point(|&count| length_of(with_larger(count)) < length);
    Ok(with_larger(count).collect())
}

/// The Euclidean length, summed in the same order and precision as in Chroma.
fn length_of(vector: impl Iterator<Item = f32>) -> f32 {
    vector.map(|number| number * number).sum::<f32>().sqrt()
}

/// Returns the smallest and the largest value, by magnitude, that normalises to `number`.
fn preimages(number: f32, length: f32) -> [f32; 2] {
    let guess = number.abs() * length;
    let inverse = 1.0 / (length + TINY);
    let near = [guess.next_down().next_down(), guess.next_down(), guess, guess.next_up(), guess.next_up().next_up()];
    let fitting = || near.into_iter().filter(|source| source.is_normal() && source * inverse == number.abs());
    [fitting().next(), fitting().next_back()].map(|source| source.unwrap_or(guess).copysign(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalised(vector: &[f32]) -> (Vec<f32>, f32) {
        let length = length_of(vector.iter().copied());
        (vector.iter().map(|number| number * (1.0 / (length + TINY))).collect(), length)
    }

    #[test]
    fn a_restored_vector_gives_the_same_node() {
        let mut random = fastrand::Rng::with_seed(1);
        for dimension in [1, 2, 3, 16, 384].into_iter().cycle().take(2_000) {
            let (node, length) = normalised(&Vec::from_iter((0..dimension).map(|_| random.f32() * 6.0 - 3.0)));
            assert_eq!(normalised(&original(&node, length).unwrap()), (node, length));
        }
        assert_eq!(original(&[0.0, 0.0], 0.0).unwrap(), [0.0, 0.0]);
        assert_eq!(original(&[0.0, -1.0], 4.0).unwrap(), [0.0, -4.0]);
        assert!(original(&[3.0, 4.0], 1.0).is_err());
    }
}
