//! One line of a tab-separated table. It ends when it is dropped.

use fineloci_tables::{MolecularTrait, Variant};

const DIGITS: i32 = 6;

pub struct Row<'a>(&'a mut Vec<u8>);

impl<'a> Row<'a> {
    /// `plink2 --score` reads the first three.
    pub const WEIGHT: &'static str =
        "variant effect_allele weight chromosome position other_allele";

    pub fn new(table: &'a mut Vec<u8>) -> Self {
        Self(table)
    }

    /// It starts with the name of a molecular trait, if it is of one.
    pub fn of_trait(table: &'a mut Vec<u8>, of: Option<&MolecularTrait>) -> Self {
        of.iter().fold(Self(table), |row, it| row.name(&it.name))
    }

    pub fn text(self, text: &str) -> Self {
        self.0.extend_from_slice(text.as_bytes());
        self.0.push(b'\t');
        self
    }

    /// A user's name for something, which must stay one cell for R, and not pass for a comment.
    pub fn name(self, name: &str) -> Self {
        if !name.contains(|it: char| it.is_control() || it == '"') && !name.starts_with('#') {
            return self.text(name);
        }
        self.text(&format!("\"{}\"", name.replace(char::is_control, " ").replace('"', "\"\"")))
    }

    pub fn integer(self, integer: impl itoa::Integer) -> Self {
        self.text(itoa::Buffer::new().format(integer))
    }

    /// Six significant digits.
    pub fn number(self, number: f64) -> Self {
        const POWERS: [f64; 23] = [
            1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
            1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
        ];
        if number == 0.0 {
            return self.text("0");
        }
        let size = number.abs();
        match POWERS.iter().position(|&power| size * power >= POWERS[DIGITS as usize - 1]) {
            Some(places @ 1..=10) => {
                self.decimal(number < 0.0, (size * POWERS[places] + 0.5) as u32, places)
            }
            // Dividing by an exact power gives the double nearest the rounded decimal, which prints as just that.
            Some(places) => self.shortest((number * POWERS[places]).round() / POWERS[places]),
            None => self.text(&format!("{number:.5e}")),
        }
    }

    /// An integer over `10^places`. Nearly all of a scan's numbers are such, and need no search for their digits.
    fn decimal(self, is_negative: bool, integer: u32, places: usize) -> Self {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(integer).as_bytes();
        let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
        self.0.extend(is_negative.then_some(b'-'));
        self.0.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
        if let Some(last) = fraction.iter().rposition(|&it| it != b'0') {
            self.0.extend_from_slice(&b".00000"[..=places - fraction.len()]);
            self.0.extend_from_slice(&fraction[..=last]);
        }
        self.text("")
    }

    /// `NA` if it is unknown.
    pub fn number_or_missing(self, number: Option<f64>) -> Self {
        match number {
            Some(number) => self.number(number),
            None => self.text("NA"),
        }
    }

    /// For a logarithm, whose decimals matter however large it is.
    pub fn four_decimals(self, number: f64) -> Self {
        self.shortest((number * 1e4).round() / 1e4 + 0.0)
    }

    fn shortest(self, number: f64) -> Self {
        let mut buffer = zmij::Buffer::new();
        let text = buffer.format(number);
        self.text(text.strip_suffix(".0").unwrap_or(text))
    }

    /// The columns of [`Row::WEIGHT`].
    pub fn weight(self, variant: Variant, weight: f64) -> Self {
        self.text(variant.id)
            .text(variant.effect_allele)
            .number(weight)
            .text(variant.chromosome.name())
            .integer(variant.position)
            .text(variant.other_allele)
    }

    /// The variant's chromosome, position, ID and alleles.
    pub fn site(self, variant: Variant) -> Self {
        self.text(variant.chromosome.name())
            .integer(variant.position)
            .text(variant.id)
            .text(variant.effect_allele)
            .text(variant.other_allele)
    }

    /// The variant's ID, chromosome, position and alleles.
    pub fn variant(self, variant: Variant) -> Self {
        self.text(variant.id)
            .text(variant.chromosome.name())
            .integer(variant.position)
            .text(variant.effect_allele)
            .text(variant.other_allele)
    }
}

impl Drop for Row<'_> {
    fn drop(&mut self) {
        self.0.pop();
        self.0.push(b'\n');
    }
}

/// A table's first line, from names with spaces between them.
pub fn header(names: &str) -> Vec<u8> {
    (names.replace(' ', "\t") + "\n").into_bytes()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn numbers_keep_six_digits_at_any_size() {
        let mut table = Vec::new();
        [0.0, 1.0, -0.012_345_678, 0.999_999_9, 1_234_567.8, 1.234_567_8e-9, 2e-200]
            .into_iter()
            .fold(Row::new(&mut table), Row::number);
        assert_eq!(
            String::from_utf8(table).unwrap(),
            "0\t1\t-0.0123457\t1\t1234568\t1.23457e-9\t2.00000e-200\n"
        );
    }

    #[test]
    fn a_number_is_the_shortest_text_of_its_six_digits() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for _ in 0..20_000 {
            let digits = random.random_range(-1.0..1.0f64);
            let digits =
                if random.random() { digits } else { (digits * 100.0).round() / 100.0 + 0.01 };
            let number = digits * 10f64.powi(random.random_range(-8..7));
            let [mut written, mut expected] = [Vec::new(), Vec::new()];
            Row::new(&mut written).number(number);
            Row::new(&mut expected).shortest(format!("{number:.5e}").parse().unwrap());
            assert!(written == expected || number.abs() >= 1e6, "{number}");
        }
    }
}
