//! SQLite's two kinds of variable-length integer.

/// Reads the kind that pages and FTS5 use: the highest bits first, in up to nine bytes. It is inlined because a sweep
/// reads several for each cell, and the call would cost more than the reading.
#[inline(always)]
pub fn read(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let mut value = 0;
    for _ in 0..8 {
        let byte = *bytes.get(*at)?;
        *at += 1;
        value = value << 7 | u64::from(byte & 0x7f);
        if byte < 0x80 {
            return Some(value);
        }
    }
    *at += 1;
    Some(value << 8 | u64::from(*bytes.get(*at - 1)?))
}

pub fn write(bytes: &mut Vec<u8>, value: u64) {
    // A ninth byte has no flag, and so holds eight bits.
    let last_bits = if value >> 56 == 0 { 7 } else { 8 };
    let high = value >> last_bits;
    let high_bytes = if last_bits == 8 { 8 } else { (u64::BITS - high.leading_zeros()).div_ceil(7) };
    bytes.extend((0..high_bytes).rev().map(|place| (high >> (7 * place)) as u8 | 0x80));
    bytes.push((value - (high << last_bits)) as u8);
}

/// Reads the kind that FTS3 and FTS4 use: the lowest bits first, in up to ten bytes.
pub fn read_little_endian(bytes: &[u8], at: &mut usize) -> Option<u64> {
    let digits = bytes.get(*at..)?;
    let length = digits.iter().take(10).position(|&byte| byte < 0x80)? + 1;
    *at += length;
    Some(digits[..length].iter().rev().fold(0, |value, byte| value << 7 | u64::from(byte & 0x7f)))
}

pub fn write_little_endian(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_width_is_written_in_the_fewest_bytes_and_read_back() {
        for bits in 1..=64_usize {
            for value in [1 << (bits - 1), u64::MAX >> (64 - bits)] {
                let mut big = Vec::new();
                let mut little = Vec::new();
                write(&mut big, value);
                write_little_endian(&mut little, value);
                assert_eq!((read(&big, &mut 0), big.len()), (Some(value), bits.div_ceil(7).min(9)));
                assert_eq!((read_little_endian(&little, &mut 0), little.len()), (Some(value), bits.div_ceil(7)));
            }
        }
    }
}
