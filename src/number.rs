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
    // The usual case, which needs no look at the digits.
    if (1e-3..1e4).contains(&value.abs()) {
        return value.to_string();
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

/// Adds two numbers as INCRBYFLOAT does, and prints the sum without an exponent. `None` if either
/// is not a number or the sum is not finite.
///
/// Redis adds in extended precision and prints 17 decimals, so that 0.1 and 0.2 make 0.3. Adding
/// in decimal gives the same on every platform.
pub fn add_decimals(a: &[u8], b: &[u8]) -> Option<String> {
    const DECIMALS: usize = 17;
    const ONE: u128 = 10u128.pow(DECIMALS as u32);
    let sum = Some(parse_float(a)? + parse_float(b)?).filter(|sum| sum.is_finite())?;
    let scaled = |text: &[u8]| -> Option<i128> {
        let text = str::from_utf8(text).ok()?;
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let shift = exponent.parse::<i16>().ok()? as i64 + DECIMALS as i64 - fraction.len() as i64;
        let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
        digits.checked_mul(10i128.checked_pow(shift.try_into().ok()?)?)
    };
    let text = match scaled(a).zip(scaled(b)).and_then(|(a, b)| a.checked_add(b)) {
        Some(exact) => {
            let (sign, size) = (if exact < 0 { "-" } else { "" }, exact.unsigned_abs());
            format!("{sign}{}.{:0DECIMALS$}", size / ONE, size % ONE)
        }
        None if sum.abs() >= 1.0 => return Some(sum.to_string()),
        None => format!("{sum:.DECIMALS$}"),
    };
    let text = text.trim_end_matches('0').trim_end_matches('.');
    Some(if text == "-0" { "0" } else { text }.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_have_one_spelling() {
        assert_eq!(parse_integer(b"-9223372036854775808"), Some(i64::MIN));
        for text in ["", "-", "-0", "+1", "01", " 1", "1 ", "9223372036854775808"] {
            assert_eq!(parse_integer(text.as_bytes()), None, "{text:?}");
        }
    }

    #[test]
    fn floats_out_of_range_are_not_floats() {
        assert_eq!(parse_float(b"-inf"), Some(f64::NEG_INFINITY));
        assert_eq!(parse_float(b"0e5"), Some(0.0));
        for text in ["nan", "1e999", "1e-999", " 1", ""] {
            assert_eq!(parse_float(text.as_bytes()), None, "{text:?}");
        }
    }

    #[test]
    fn floats_print_as_redis_prints_scores() {
        for (value, text) in [(3.0, "3"), (0.1, "0.1"), (1e30, "1e+30"), (1e-7, "1e-7")] {
            assert_eq!(format_float(value), text);
        }
    }

    #[test]
    fn decimals_add_without_binary_noise() {
        for (a, b, sum) in [
            ("0.1", "0.2", "0.3"),
            ("5.0e3", "2.0e2", "5200"),
            ("-.5", "0.25", "-0.25"),
            ("1", "-1", "0"),
            ("0", "-1e-30", "0"),
        ] {
            assert_eq!(
                add_decimals(a.as_bytes(), b.as_bytes()).as_deref(),
                Some(sum)
            );
        }
        assert_eq!(add_decimals(b"1", b"inf"), None);
    }
}
