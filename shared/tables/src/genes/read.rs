//! The genes of a GTF, a GFF3 or a BED file.

use std::{collections::BTreeSet, path::Path};

use percent_encoding::percent_decode_str;

use super::{Gene, Genes};
use crate::{
    Fault, FileError, GeneFault,
    annotations::bed::Intervals,
    lines::{Delimiter, Lines, coordinate},
    some_of,
};

/// GENCODE's and Ensembl's keys, the likeliest to be read first.
const NAMES: [&str; 4] = ["gene_name", "Name", "gene_id", "ID"];
const TYPES: [&str; 3] = ["gene_type", "gene_biotype", "biotype"];

/// The nine columns of GTF and GFF3. A BED has a number in its second.
fn feature(delimiter: Delimiter, line: &str) -> Option<[&str; 9]> {
    let mut cells = delimiter.cells(line);
    let cells = std::array::from_fn(|_| cells.next().unwrap_or_default());
    let is_number = |column: usize| coordinate(cells[column]).is_some();
    (!is_number(1) && is_number(3) && is_number(4)).then_some(cells)
}

/// GTF writes `key "value"; `, and GFF3 `key=value;` with escapes.
fn attribute(attributes: &str, keys: &[&str]) -> Option<String> {
    let of = |key: &&str| {
        attributes.split(';').find_map(|pair| {
            match pair.trim().strip_prefix(key)?.split_at_checked(1)? {
                ("=", value) => Some(percent_decode_str(value).decode_utf8_lossy()),
                (" ", value) => Some(value.trim_matches([' ', '"']).into()),
                _ => None,
            }
        })
    };
    keys.iter().filter_map(of).find(|it| !it.is_empty()).map(String::from)
}

fn gene(name: &str, [first, last]: [u64; 2], strand: &str, kind: &str) -> Result<Gene, Fault> {
    let [Ok(first), Ok(last)] = [first, last].map(u32::try_from) else {
        return Err(GeneFault::Bounds.into());
    };
    if first == 0 || first > last {
        return Err(GeneFault::Bounds.into());
    }
    Ok(Gene {
        name: name.replace(char::is_control, " "),
        first,
        last,
        is_forward: ["+", "-"].contains(&strand).then_some(strand == "+"),
        is_coding: kind == "protein_coding",
    })
}

impl Genes {
    /// With any `types`, only the genes of those.
    pub fn read(path: &Path, types: &[String]) -> Result<Self, FileError> {
        let file = path.display().to_string();
        let lines = Lines::open(path, &file)?;
        let mut genes = Self { file: file.clone(), types: types.to_vec(), ..Self::default() };
        let is_gff = |&it: &Delimiter| lines.head().any(|(_, line)| feature(it, line).is_some());
        let mut seen = BTreeSet::new();
        match Delimiter::ALL.into_iter().find(is_gff) {
            Some(delimiter) => genes.read_features(lines, delimiter, &mut seen)?,
            None if types.is_empty() => genes.read_intervals(lines)?,
            None => return Err(lines.fault(GeneFault::NoTypes)),
        }
        if let Some(absent) = types.iter().find(|it| !seen.contains(*it)) {
            return Err(FileError::new(file, GeneFault::Type(absent.clone(), some_of(seen, 12))));
        }
        if genes.by_chromosome.is_empty() {
            Err(FileError::new(file, GeneFault::NoGenes))
        } else {
            Ok(genes)
        }
    }

    fn add(&mut self, chromosome: &str, gene: Gene) {
        self.by_chromosome.entry(chromosome.to_owned()).or_default().push(gene);
    }

    fn read_features(
        &mut self,
        lines: Lines,
        delimiter: Delimiter,
        seen: &mut BTreeSet<String>,
    ) -> Result<(), FileError> {
        let (mut has_begun, mut has_ended) = (false, false);
        lines.each(0, |line| {
            has_ended |= line.starts_with("##FASTA") || line.starts_with('>');
            // Ensembl's GFF3 has `ncRNA_gene` and `pseudogene` too. Exons and the like are most rows.
            let is_other = |kind: &str| !kind.ends_with("gene");
            if has_ended
                || line.trim_start_matches('"').starts_with('#')
                || has_begun && delimiter.cells(line).nth(2).is_some_and(is_other)
            {
                return Ok(());
            }
            let Some([chromosome, _, kind, first, last, _, strand, _, attributes]) =
                feature(delimiter, line)
            else {
                return if has_begun { Err(GeneFault::Feature.into()) } else { Ok(()) };
            };
            has_begun = true;
            if is_other(kind) {
                return Ok(());
            }
            let kind = attribute(attributes, &TYPES).unwrap_or_default();
            if self.types.is_empty() || self.types.contains(&kind) {
                let name = attribute(attributes, &NAMES).ok_or(GeneFault::Unnamed)?;
                let bounds = [first, last].map(|it| coordinate(it).unwrap_or(0));
                self.add(chromosome, gene(&name, bounds, strand, &kind)?);
            }
            seen.insert(kind);
            Ok(())
        })
    }

    fn read_intervals(&mut self, lines: Lines) -> Result<(), FileError> {
        let mut intervals = Intervals::default();
        lines.each(0, |line| {
            let Some((delimiter, (chromosome, start, end))) = intervals.read(line)? else {
                return Ok(());
            };
            // A name may hold a space, where tabs part the cells.
            let delimiter = if line.contains('\t') { Delimiter::TAB } else { delimiter };
            let cell =
                |column| delimiter.cells(line).nth(column).filter(|it| !["", "."].contains(it));
            let name = cell(3).ok_or(GeneFault::Unnamed)?;
            self.add(
                chromosome,
                gene(name, [start + 1, end.max(start + 1)], cell(5).unwrap_or_default(), "")?,
            );
            Ok(())
        })
    }
}
