//! Lays the chromosomes end to end, across the columns of a Manhattan plot.

use std::ops::Range;

use super::sites::Sites;

pub const COLUMNS: usize = 500;

pub struct Axis<'a> {
    pub sites: &'a dyn Sites,
    pub stretches: Vec<Stretch<'a>>,
}

/// One chromosome.
pub struct Stretch<'a> {
    pub name: &'a str,
    pub variants: Range<usize>,
    /// In columns.
    pub span: Range<f64>,
    /// Its first and last known positions. If these do not differ, its variants are spread evenly.
    pub positions: Range<u32>,
}

/// The first of `range` that fails `is_before`.
pub fn partition(mut range: Range<usize>, is_before: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if is_before(middle) { middle + 1..range.end } else { range.start..middle };
    }
    range.start
}

impl<'a> Axis<'a> {
    pub fn new(sites: &'a dyn Sites) -> Self {
        let stretch = |variants: Range<usize>| {
            let (name, last) = (sites.site(variants.start).chromosome.name(), variants.end - 1);
            let known = partition(variants.start..last, |variant| sites.position(variant) == 0);
            let positions = sites.position(known)..sites.position(last);
            Stretch { name, variants, span: 0.0..0.0, positions }
        };
        let mut stretches: Vec<_> = sites.runs().into_iter().map(stretch).collect();
        let placed = stretches.iter().filter(|it| !it.positions.is_empty());
        let (bases, variants) = placed
            .fold((1, 1), |sums, it| (sums.0 + it.positions.len(), sums.1 + it.variants.len()));
        let length = |it: &Stretch| match it.positions.len() {
            0 => it.variants.len() as f64 * bases as f64 / variants as f64,
            bases => bases as f64,
        };
        let scale = COLUMNS as f64 / stretches.iter().map(length).sum::<f64>();
        let mut start = 0.0;
        for stretch in &mut stretches {
            stretch.span = start..start + scale * length(stretch);
            start = stretch.span.end;
        }
        Self { sites, stretches }
    }

    pub fn stretch_of(&self, variant: usize) -> &Stretch<'a> {
        &self.stretches[self.stretches.partition_point(|it| it.variants.end <= variant)]
    }

    pub fn column(&self, variant: usize) -> usize {
        let Stretch { variants, span, positions, .. } = self.stretch_of(variant);
        let share = match positions.len() {
            0 => ((variant - variants.start) as f64 + 0.5) / variants.len() as f64,
            bases => {
                f64::from(self.sites.position(variant).saturating_sub(positions.start))
                    / bases as f64
            }
        };
        ((span.start + share * (span.end - span.start)) as usize).min(COLUMNS - 1)
    }

    /// The variants of each column.
    pub fn columns(&self) -> impl Iterator<Item = Range<usize>> {
        let (mut start, end) = (0, self.stretches.last().map_or(0, |it| it.variants.end));
        (0..COLUMNS).map(move |column| {
            let variants = start..partition(start..end, |variant| self.column(variant) <= column);
            start = variants.end;
            variants
        })
    }
}
