//! Tables of log Bayes factors in the eQTL Catalogue's layout, read a locus at a time.

use std::{collections::HashSet, fmt::Write, ops::RangeInclusive, path::Path};

use crate::{
    AnnotationFault, FactorFault, Fault, FileError, Karyotype, Variant,
    annotations::keyed::Header,
    lines::{Lines, coordinate},
};

const KEYS: [&str; 5] = ["molecular_trait_id", "region", "variant", "chromosome", "position"];
const FACTOR: &str = "lbf_variable";
/// The Catalogue's tables have so many signals, and scripts that read them ask for each by name.
const MIN_COLUMNS: usize = 10;

/// The rows of one trait and region.
pub struct LocusFactors {
    pub trait_name: String,
    pub region: String,
    pub spans: Vec<Span>,
    pub variants: Vec<FactorVariant>,
    /// Each signal's log Bayes factors. NaN fills the column of one that the locus lacks.
    pub signals: Vec<Vec<f64>>,
}

/// Where a locus lies on one chromosome. Variants of unknown position have a span of their own, at 0.
#[derive(Clone)]
pub struct Span {
    pub chromosome: String,
    pub positions: RangeInclusive<u32>,
}

pub struct FactorVariant {
    /// As `chr1_12345_A_G`, or its ID if it has no position.
    pub name: String,
    /// Its place among the spans.
    pub span: usize,
    pub position: u32,
}

/// A table's column names, for loci of up to so many signals.
pub fn factor_columns(signals: usize) -> Vec<String> {
    let factors = (1..=signals.max(MIN_COLUMNS)).map(|number| format!("{FACTOR}{number}"));
    KEYS.map(str::to_owned).into_iter().chain(factors).collect()
}

impl FactorVariant {
    pub fn name_of(variant: Variant) -> String {
        let Variant { id, chromosome, position, effect_allele, other_allele } = variant;
        match position {
            0 => id.to_owned(),
            _ => format!(
                "chr{}_{position}_{other_allele}_{effect_allele}",
                chromosome.lettered_name()
            ),
        }
    }

    /// Those that follow the position in a name, with `_` or `:` between.
    pub fn alleles_in(name: &str, position: u32) -> Option<[&str; 2]> {
        let mut digits = String::new();
        ['_', ':'].into_iter().find_map(|gap| {
            digits.clear();
            write!(digits, "{gap}{position}{gap}").ok()?;
            Some(name.rsplit_once(&digits)?.1.split_once(gap)?.into())
        })
    }
}

struct Reader<'a> {
    name: &'a str,
    header: Header,
    keys: [usize; 5],
    factors: Vec<usize>,
}

/// A locus whose rows are read no further than their position, since most are never needed.
struct Unparsed {
    locus: LocusFactors,
    text: String,
    /// For each line: its number, its span and its position.
    rows: Vec<(usize, usize, u32)>,
    /// The last line's chromosome, as it is written.
    spelling: String,
}

/// Visits each locus whose spans are wanted.
pub fn read_bayes_factors<E: From<FileError>>(
    path: &Path,
    is_wanted: impl Fn(&[Span]) -> bool,
    mut visit: impl FnMut(LocusFactors) -> Result<(), E>,
) -> Result<(), E> {
    let name = &path.display().to_string();
    let lines = Lines::open(path, name)?;
    let reader = Reader::new(&lines, name)?;
    let mut finish = |open: Option<Unparsed>| match open.filter(|it| is_wanted(&it.locus.spans)) {
        Some(open) => visit(reader.parse(open)?),
        None => Ok(()),
    };
    let (mut open, mut seen) = (None::<Unparsed>, HashSet::new());
    lines.each_numbered(reader.header.line, |number, line| {
        let here = |fault| FileError::at(name, number, fault);
        let Some([trait_name, region, _, chromosome, position]) =
            reader.keys(line).map_err(here)?
        else {
            return Ok(());
        };
        let is_same =
            |it: &Unparsed| it.locus.trait_name == trait_name && it.locus.region == region;
        if !open.as_ref().is_some_and(is_same) {
            if !seen.insert([trait_name, region].map(str::to_owned)) {
                return Err(here(FactorFault::Scattered(trait_name.to_owned()).into()).into());
            }
            finish(open.take())?;
        }
        let known = coordinate(position).and_then(|it| u32::try_from(it).ok());
        let position = known
            .ok_or_else(|| here(AnnotationFault::value("position", position, "a position")))?;
        open.get_or_insert_with(|| Unparsed::new(trait_name, region))
            .push(number, line, chromosome, position);
        Ok::<_, E>(())
    })?;
    finish(open)
}

impl<'a> Reader<'a> {
    fn new(lines: &Lines, name: &'a str) -> Result<Self, FileError> {
        let read = || {
            let header = Header::find(lines)?;
            let keys = Vec::from_iter(KEYS.iter().map_while(|key| header.column(&[key])))
                .try_into()
                .ok()?;
            let column = |number: usize| header.column(&[&format!("{FACTOR}{number}")]);
            let factors = Vec::from_iter((1..).map_while(column));
            (!factors.is_empty()).then_some(Self { name, header, keys, factors })
        };
        read().ok_or_else(|| lines.fault(FactorFault::Header))
    }

    /// `None` for a comment, or the header of a table that was joined on.
    fn keys<'l>(&self, line: &'l str) -> Result<Option<[&'l str; 5]>, Fault> {
        let mut keys = [None; 5];
        let cells =
            self.header.delimiter.cells(line).take(self.keys.iter().max().map_or(0, |it| it + 1));
        for (column, cell) in cells.enumerate() {
            self.keys
                .iter()
                .position(|&it| it == column)
                .into_iter()
                .for_each(|at| keys[at] = Some(cell));
        }
        if line.starts_with('#') || keys[4] == Some(&self.header.names[self.keys[4]]) {
            return Ok(None);
        }
        if keys.contains(&None) {
            self.header.check_width(&Vec::from_iter(self.header.delimiter.cells(line)))?;
        }
        Ok(Some(keys.map(Option::unwrap_or_default)))
    }

    fn parse(
        &self,
        Unparsed { mut locus, text, rows, .. }: Unparsed,
    ) -> Result<LocusFactors, FileError> {
        locus.trait_name = locus.trait_name.replace("\"\"", "\"");
        locus.signals = vec![Vec::new(); self.factors.len()];
        let mut cells = Vec::new();
        for (line, (number, span, position)) in text.lines().zip(rows) {
            cells.clear();
            cells.extend(self.header.delimiter.cells(line));
            let added = self.add(&mut locus, &cells, span, position);
            added.map_err(|fault| FileError::at(self.name, number, fault))?;
        }
        Ok(locus)
    }

    fn add(
        &self,
        locus: &mut LocusFactors,
        cells: &[&str],
        span: usize,
        position: u32,
    ) -> Result<(), Fault> {
        self.header.check_width(cells)?;
        let name = cells[self.keys[2]];
        if position > 0 && FactorVariant::alleles_in(name, position).is_none() {
            let expected = "its chromosome, position and alleles, as in chr1_12345_A_G";
            return Err(AnnotationFault::value("variant", name, expected));
        }
        locus.variants.push(FactorVariant { name: name.to_owned(), span, position });
        for (signal, &column) in locus.signals.iter_mut().zip(&self.factors) {
            let value = self.header.number(cells, column)?;
            if signal.first().is_some_and(|first| first.is_nan() != value.is_nan()) {
                return Err(FactorFault::Gap(self.header.names[column].clone()).into());
            }
            signal.push(value);
        }
        Ok(())
    }
}

impl Unparsed {
    fn new(trait_name: &str, region: &str) -> Self {
        let (trait_name, region) = (trait_name.to_owned(), region.to_owned());
        let (spans, variants, signals, text, rows, spelling) = Default::default();
        Self {
            locus: LocusFactors { trait_name, region, spans, variants, signals },
            text,
            rows,
            spelling,
        }
    }

    fn push(&mut self, number: usize, line: &str, spelling: &str, position: u32) {
        let spans = &mut self.locus.spans;
        let is_alike = |other: u32| (other == 0) == (position == 0);
        let span = match self.rows.last() {
            Some(&(_, span, last)) if spelling == self.spelling && is_alike(last) => span,
            _ => {
                spelling.clone_into(&mut self.spelling);
                let chromosome =
                    Karyotype::Lettered.chromosome(spelling).lettered_name().to_owned();
                let known = spans
                    .iter()
                    .position(|it| it.chromosome == chromosome && is_alike(*it.positions.end()));
                known.unwrap_or_else(|| {
                    spans.push(Span { chromosome, positions: position..=position });
                    spans.len() - 1
                })
            }
        };
        let positions = &mut spans[span].positions;
        *positions = position.min(*positions.start())..=position.max(*positions.end());
        self.text.extend([line, "\n"]);
        self.rows.push((number, span, position));
    }
}
