//! Users' bytes and the server's figures, as text for people.

use crate::clock::Millis;
use crate::legible::{escaped, start_of};

/// The most of a key's name that a tracker keeps.
pub const LONGEST_NAME: usize = 256;

pub fn clipped(name: &[u8]) -> &[u8] {
    &name[..name.len().min(LONGEST_NAME)]
}

/// A key on one line. Whatever a terminal or a browser would act on is escaped.
pub fn name(bytes: &[u8]) -> String {
    let ellipsis = if bytes.len() < LONGEST_NAME {
        ""
    } else {
        "…"
    };
    match bytes {
        [] => "\"\"".into(),
        _ => escaped(start_of(bytes, LONGEST_NAME), &[]) + ellipsis,
    }
}

/// A value, which keeps its lines.
pub fn value(bytes: &[u8]) -> String {
    escaped(bytes, &['\n', '\t'])
}

/// `12,345`
pub fn count(number: u64) -> String {
    match number {
        ..1000 => number.to_string(),
        _ => format!("{},{:03}", count(number / 1000), number % 1000),
    }
}

/// Rounds an estimate to two significant digits.
pub fn roughly(estimate: u64) -> u64 {
    let step = 10_u64.pow(estimate.max(10).ilog10() - 1);
    estimate / step * step
}

/// `1.5 MB`, in the units of `maxmemory 1mb`.
pub fn size(bytes: usize) -> String {
    let power = (bytes.max(1).ilog2() / 10).min(4) as usize;
    let scaled = bytes as f64 / (1u64 << (10 * power)) as f64;
    let unit = ["bytes", "KB", "MB", "GB", "TB"][power];
    format!("{} {unit}", (scaled * 10.0).round() / 10.0)
}

/// `120 ms`, `5 min`
pub fn span(millis: Millis) -> String {
    let (unit, name) = match millis {
        ..1000 => (1, "ms"),
        1000..120_000 => (1000, "s"),
        120_000..7_200_000 => (60_000, "min"),
        7_200_000..172_800_000 => (3_600_000, "h"),
        _ => (86_400_000, "days"),
    };
    let scaled = millis.max(1) as f64 / f64::from(unit);
    let precision = if scaled < 10.0 { 10.0 } else { 1.0 };
    format!("{} {name}", (scaled * precision).round() / precision)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_cannot_steer_a_terminal() {
        assert_eq!(name("café:商品 'x'".as_bytes()), "café:商品 'x'");
        assert_eq!(name(b"\x1b[2J\r\n\\\xff"), r"\x1b[2J\r\n\\xff");
        assert_eq!(name("a\u{202e}\u{9b}".as_bytes()), r"a\u{202e}\u{9b}");
        assert_eq!(value(b"a\\\"\n\x00"), "a\\\"\n\\x00");
    }

    #[test]
    fn figures_are_rounded_for_reading() {
        assert_eq!(count(1_002_030), "1,002,030");
        assert_eq!([size(12), size(3 << 19)], ["12 bytes", "1.5 MB"]);
        assert_eq!(
            [120, 1500, 599_000].map(span),
            ["120 ms", "1.5 s", "10 min"]
        );
    }
}
