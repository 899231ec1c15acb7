//! Numbers as Redis reads and prints them.

/// Reads a decimal integer in its one canonical spelling: no `+`, spaces, leading zeros or `-0`.
#[inline]
pub fn parse_integer(text: &[u8]) -> Option<i64> {
    let (negative, digits) = match text {
        [b'0'] => return Some(0),
        [b'-', digits @ ..] => (true, digits),
        digits => (false, digits),
    };
    // Nineteen digits cannot overflow a u64.
    if !matches!(digits.first(), Some(b'1'..=b'9')) || digits.len() > 19 {
        return None;
    }
    let magnitude = digits.iter().try_fold(0u64, |sum, digit| {
        digit
            .is_ascii_digit()
            .then(|| sum * 10 + u64::from(digit - b'0'))
    })?;
    if negative {
        0i64.checked_sub_unsigned(magnitude)
    } else {
        i64::try_from(magnitude).ok()
    }
}

/// Reads a float. Infinities count only when spelled out; NaN and numbers out of range never do.
pub fn parse_float(text: &[u8]) -> Option<f64> {
    let value: f64 = str::from_utf8(text).ok()?.parse().ok()?;
    let mut mantissa = text
        .iter()
        .take_while(|byte| !byte.eq_ignore_ascii_case(&b'e'));
    let out_of_range = (value.is_infinite() || value == 0.0)
        && mantissa.any(|digit| (b'1'..=b'9').contains(digit));
    (!value.is_nan() && !out_of_range).then_some(value)
}

/// Prints a float with the fewest digits that read back the same, as scores are printed.
pub fn format_float(value: f64) -> String {
    const EXACT_INTEGERS: f64 = (1u64 << 62) as f64;
    if value.is_nan() {
        return "nan".into();
    }
    if value.fract() == 0.0 && value.abs() <= EXACT_INTEGERS && value != 0.0 {
        return (value as i64).to_string();
    }
    let scientific = format!("{value:e}");
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return scientific;
    };
    let exponent: i32 = exponent
        .parse()
        .expect("the formatter writes an integer exponent");
    let digits = mantissa.bytes().filter(u8::is_ascii_digit).count() as i32;
    let trailing_zeros = exponent - (digits - 1);
    let plain = match trailing_zeros {
        0.. => trailing_zeros < 8,
        _ => trailing_zeros > -7 || exponent.abs() < 4,
    };
    if plain {
        value.to_string()
    } else {
        format!("{mantissa}e{exponent:+}")
    }
}
