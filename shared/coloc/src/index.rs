//! Finds the loci that overlap a stretch of the genome.

use std::collections::BTreeMap;

use fineloci_tables::Span;

use crate::locus::Locus;

struct Entry {
    first: u32,
    last: u32,
    /// The last position of this span or any before it.
    reach: u32,
    locus: usize,
}

/// Each chromosome's spans, by their first positions.
pub struct Index<'a>(BTreeMap<&'a str, Vec<Entry>>);

impl<'a> Index<'a> {
    pub fn new(loci: &'a [Locus]) -> Self {
        let mut index = BTreeMap::<_, Vec<_>>::new();
        for (locus, Locus { spans, .. }) in loci.iter().enumerate() {
            for Span { chromosome, positions } in spans {
                let (first, last) = (*positions.start(), *positions.end());
                let entry = Entry { first, last, reach: last, locus };
                index.entry(chromosome.as_str()).or_default().push(entry);
            }
        }
        for entries in index.values_mut() {
            entries.sort_by_key(|it| it.first);
            (1..entries.len())
                .for_each(|at| entries[at].reach = entries[at].last.max(entries[at - 1].reach));
        }
        Self(index)
    }

    /// Their places, in order.
    pub fn overlapping(&self, spans: &[Span]) -> Vec<usize> {
        let mut found = Vec::new();
        for Span { chromosome, positions } in spans {
            let entries = self.0.get(chromosome.as_str()).map_or(&[][..], Vec::as_slice);
            let begun = &entries[..entries.partition_point(|it| it.first <= *positions.end())];
            let near = begun.iter().rev().take_while(|it| it.reach >= *positions.start());
            found.extend(near.filter(|it| it.last >= *positions.start()).map(|it| it.locus));
        }
        found.sort_unstable();
        found.dedup();
        found
    }
}
