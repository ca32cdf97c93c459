//! What one cell can be taken for, whatever its column.

const WORDS: [&str; 8] = ["", ".", "NA", "NaN", "N/A", "#N/A", "<NA>", "null"];
/// Beyond this, squares and sums of a column would overflow.
pub(crate) const LARGEST_NUMBER: f64 = 1e100;
/// Whole numbers are exact up to about here.
const LARGEST_COUNT: f64 = 9e15;

pub fn is_count(value: f64) -> bool {
    value.fract() == 0.0 && (0.0..LARGEST_COUNT).contains(&value)
}

/// Whether it is a usual way to write "no value".
pub(crate) fn is_usual_word(cell: &str) -> bool {
    WORDS.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// A number, with a decimal point or comma. `NaN` is a word.
pub(crate) fn number(cell: &str) -> Option<f64> {
    let respelled = || cell.contains([',', '−']).then(|| cell.replace(',', ".").replace('−', "-"));
    cell.parse().ok().or_else(|| respelled()?.parse().ok()).filter(|value: &f64| !value.is_nan())
}
