//! `--range` and `--region`: stretches of the genome to test.

use std::{fmt, str::FromStr};

use fineloci_tables::Variants;
use serde::{Deserialize, Serialize};

/// `chr:first-last`, with both ends included.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    chromosome: String,
    first: u32,
    last: u32,
}

impl FromStr for Region {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (chromosome, positions) = text.trim().rsplit_once(':')?;
            let (first, last) = positions.split_once('-')?;
            let [first, last] =
                [first, last].map(|position| position.replace(',', "").parse().ok());
            Some(Self { chromosome: chromosome.to_owned(), first: first?, last: last? })
        };
        parse()
            .filter(|it| it.first <= it.last)
            .ok_or("give CHR:FIRST-LAST, such as 6:29000000-33000000")
    }
}

impl fmt::Display for Region {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}-{}", self.chromosome, self.first, self.last)
    }
}

impl Region {
    /// For each variant, whether it lies here.
    pub(super) fn holds(&self, variants: &Variants) -> Vec<bool> {
        variants.within(&self.chromosome, self.first..=self.last)
    }
}
