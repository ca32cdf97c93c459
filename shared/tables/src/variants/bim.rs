//! PLINK's `.bim`: chromosome, ID, centimorgans (optional), position, effect allele, other allele.

use std::collections::HashMap;

use super::Row;
use crate::{Fault, FileError};

/// Each row's chromosome is an index into `spellings`.
pub(super) struct Bim<'a> {
    pub text: String,
    pub rows: Vec<Row>,
    pub spellings: Vec<&'a str>,
}

impl<'a> Bim<'a> {
    pub fn parse(source: &'a str, name: &str) -> Result<Self, FileError> {
        let mut bim = Self { text: String::new(), rows: Vec::new(), spellings: Vec::new() };
        let mut indices = HashMap::new();
        let mut last_chromosome = ("", 0);
        let mut first = None;
        let mut words = Vec::new();
        for (line, number) in source.split('\n').zip(1..) {
            let fault = |fault| FileError::at(name, number, fault);
            words.clear();
            words.extend(line.split_ascii_whitespace());
            if words.first().is_none_or(|word| word.starts_with('#')) {
                continue;
            }
            let found = words.len();
            let &mut (first_line, expected) = first.get_or_insert((number, found));
            if found != expected {
                return Err(fault(Fault::Ragged { found, expected, first_line }));
            }
            let (&[chromosome, id, _, position, effect, other, ..]
            | &[chromosome, id, position, effect, other]) = &words[..]
            else {
                return Err(fault(Fault::Columns {
                    found,
                    expected: "6, with tabs or spaces between",
                }));
            };
            let position =
                parse_position(position).ok_or_else(|| fault(Fault::Position(position.into())))?;
            if chromosome != last_chromosome.0 {
                let index = *indices.entry(chromosome).or_insert_with(|| {
                    bim.spellings.push(chromosome);
                    bim.spellings.len() as u32 - 1
                });
                last_chromosome = (chromosome, index);
            }
            bim.text.push_str(id);
            for allele in [effect, other] {
                bim.text.push(' ');
                bim.text.push_str(allele);
            }
            let end = bim.text.len().try_into().map_err(|_| fault(Fault::TooLarge))?;
            bim.rows.push(Row { end, chromosome: last_chromosome.1, position });
        }
        Ok(bim)
    }
}

/// Unknown positions are written as 0, a negative number, `NA` or `.`; R writes 100000 as `1e+05`.
fn parse_position(text: &str) -> Option<u32> {
    text.parse().ok().or_else(|| match text.parse::<f64>() {
        Ok(number) => {
            (number.fract() == 0.0 && number <= u32::MAX.into()).then_some(number.max(0.0) as u32)
        }
        Err(_) => ["NA", "."].contains(&text).then_some(0),
    })
}
