//! How the templates write numbers and long names.

use minijinja::Environment;

pub fn add_filters(environment: &mut Environment) {
    environment.add_filter("count", count);
    environment.add_filter("digits", digits);
    environment.add_filter("percent", percent);
    environment.add_filter("p_value", p_value);
    environment.add_filter("short", short);
}

/// With commas between the thousands.
fn count(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", count(number / 1000), number % 1000)
    }
}

/// Three significant digits, unless told otherwise. JSON has no infinity, so a number may be absent.
fn digits(number: Option<f64>, digits: Option<i32>) -> String {
    let decimals = digits.unwrap_or(3) - 1;
    let Some(number) = number.filter(|it| it.is_finite()) else { return "–".to_owned() };
    let text = match libm::log10(number.abs()).floor() as i32 {
        _ if number == 0.0 => "0".to_owned(),
        power @ -3..=5 => format!("{number:.*}", (decimals - power).max(0) as usize),
        _ => format!("{number:.*e}", decimals as usize),
    };
    text.replace('-', "−")
}

fn percent(share: f64) -> String {
    format!("{}%", digits(Some(100.0 * share), Some(if share < 0.1 { 2 } else { 3 })))
}

/// From `-log10 p`, since p itself may underflow.
fn p_value(strength: f64) -> String {
    if strength < 2.0 {
        return format!("{:.*}", if strength < 1.0 { 2 } else { 3 }, libm::exp10(-strength));
    }
    // The power of ten is chosen after rounding, or 9.96 would be written as 10.0.
    let power = (strength + libm::log10(9.95)).floor();
    format!("{:.1}e−{power}", libm::exp10(power - strength))
}

/// An insertion's ID or allele can run to thousands of letters.
pub fn short(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_rounded_at_any_size() {
        assert_eq!([0, 999, 1_002_030].map(count), ["0", "999", "1,002,030"]);
        let numbers = [0.0, -0.012_34, 1234.5, 2e-9, f64::INFINITY].map(Some);
        assert_eq!(numbers.map(|it| digits(it, None)), ["0", "−0.0123", "1234", "2.00e−9", "–"]);
        let strengths = [0.0, 1.301, 7.301, 8.001, 8.01, 900.0];
        let expected = ["1.00", "0.050", "5.0e−8", "1.0e−8", "9.8e−9", "1.0e−900"];
        assert_eq!(strengths.map(p_value), expected);
    }
}
