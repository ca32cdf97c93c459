//! Cuts the promising parts of the genome into loci.
//!
//! Each *anchor*, a lead or a peak of a screen, reaches as far as its proxies do. Anchors that overlap
//! share a locus. A crowded one is cut where the least LD crosses, and loci whose leads turn out to be
//! in LD are joined, however far apart they lie.

use std::ops::Range;

use fineloci_stats::Policy;
use serde::{Deserialize, Serialize};

use crate::VariantIndex;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Anchor {
    pub variant: usize,
    /// The run of variants that holds its proxies and its neighbours.
    pub reach: Range<usize>,
    /// The run that holds its close proxies, which is never cut.
    pub core: Range<usize>,
}

/// A locus's variants: runs of the genome, in order. Most loci are one run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extent(pub Vec<Range<usize>>);

impl Extent {
    pub fn variants(&self) -> Vec<VariantIndex> {
        self.0.iter().cloned().flat_map(VariantIndex::each).collect()
    }

    /// The one at this place among them.
    pub fn variant(&self, place: usize) -> Option<VariantIndex> {
        self.0.iter().cloned().flatten().nth(place).map(VariantIndex)
    }

    pub fn start(&self) -> usize {
        self.0.first().map_or(0, |run| run.start)
    }

    /// Keeps those of some results, in the genome's order, that are of one of these loci, and returns
    /// the loci that have none.
    pub fn not_done<T>(
        mut loci: Vec<Self>,
        done: &mut Vec<T>,
        of: impl Fn(&T) -> &Self,
    ) -> Vec<Self> {
        done.retain(|it| {
            loci.binary_search_by_key(&of(it).start(), Self::start)
                .is_ok_and(|at| loci[at] == *of(it))
        });
        loci.retain(|it| {
            done.binary_search_by_key(&it.start(), |other| of(other).start()).is_err()
        });
        loci
    }

    /// The places in the locus of those variants of a sorted list that it holds, with their places there.
    pub fn find(&self, sorted: &[VariantIndex]) -> Vec<(usize, usize)> {
        let (mut found, mut before) = (Vec::new(), 0);
        for run in &self.0 {
            let [first, last] =
                [run.start, run.end].map(|end| sorted.partition_point(|it| it.0 < end));
            found.extend((first..last).map(|at| (before + sorted[at].0 - run.start, at)));
            before += run.len();
        }
        found
    }
}

/// In the genome's order. Each of `links` is two variants that must share a locus.
pub fn cut(anchors: &[Anchor], links: &[[VariantIndex; 2]]) -> Vec<Extent> {
    let mut anchors: Vec<_> = anchors.iter().collect();
    anchors.sort_by_key(|it| it.reach.start);
    let (mut runs, mut rest) = (Vec::new(), &mut anchors[..]);
    while let Some(first) = rest.first() {
        let mut run = first.reach.clone();
        let overlaps = |it: &&&Anchor| {
            let overlaps = it.reach.start < run.end;
            run.end = if overlaps { run.end.max(it.reach.end) } else { run.end };
            overlaps
        };
        let (count, together);
        count = rest.iter().take_while(overlaps).count();
        (together, rest) = rest.split_at_mut(count);
        together.sort_by_key(|it| it.core.start);
        split(together, run, &mut runs);
    }

    // Each run names the first run of its locus.
    let mut firsts: Vec<_> = (0..runs.len()).collect();
    for link in links {
        let [a, b] = link.map(|it| firsts[runs.partition_point(|run| run.end <= it.0)]);
        firsts.iter_mut().filter(|it| **it == a.max(b)).for_each(|it| *it = a.min(b));
    }
    let mut loci = vec![Vec::<Range<usize>>::new(); runs.len()];
    for (run, first) in runs.into_iter().zip(firsts) {
        loci[first].push(run);
    }
    loci.into_iter().filter(|runs| !runs.is_empty()).map(Extent).collect()
}

/// `anchors` are in the order of their cores' starts.
fn split(anchors: &[&Anchor], run: Range<usize>, runs: &mut Vec<Range<usize>>) {
    let (count, mut end, mut gaps) = (anchors.len(), 0, Vec::new());
    for (before, anchor) in anchors.iter().enumerate().filter(|_| count > Policy::MAX_LOCUS_ANCHORS)
    {
        if before > 0 && end <= anchor.core.start {
            gaps.push((before, end.midpoint(anchor.core.start)));
        }
        end = anchor.core.end.max(end);
    }
    let cost = |&(before, place): &(usize, usize)| {
        let crossing = anchors.iter().filter(|it| it.reach.start < place && place < it.reach.end);
        let off_centre = (2 * before).abs_diff(count);
        (2 * off_centre > count, crossing.count(), off_centre)
    };
    match gaps.into_iter().min_by_key(cost) {
        Some((before, place)) => {
            split(&anchors[..before], run.start..place, runs);
            split(&anchors[before..], place..run.end, runs);
        }
        None => runs.push(run),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn anchor(variant: usize, core: usize, reach: usize) -> Anchor {
        let around = |width: usize| variant.saturating_sub(width)..variant + width + 1;
        Anchor { variant, reach: around(core + reach), core: around(core) }
    }

    #[test]
    fn anchors_that_overlap_or_are_linked_share_a_locus() {
        let anchors = [anchor(50, 2, 8), anchor(65, 2, 8), anchor(200, 0, 5), anchor(400, 0, 5)];
        let loci = cut(&anchors, &[[400, 50].map(VariantIndex)]);
        assert_eq!(loci, [Extent(vec![40..76, 395..406]), Extent(Vec::from_iter(Some(195..206)))]);
        assert_eq!(loci[0].find(&[41, 200, 396].map(VariantIndex)), [(1, 0), (37, 2)]);
    }

    proptest! {
        #[test]
        fn loci_are_disjoint_and_cut_no_core(
            sizes in proptest::collection::vec((0..5000usize, 0..30usize, 0..300usize), 1..200)
        ) {
            let anchors: Vec<_> = sizes.iter().map(|&(at, core, reach)| anchor(at, core, reach)).collect();
            let runs: Vec<_> = cut(&anchors, &[]).into_iter().flat_map(|it| it.0).collect();
            prop_assert!(runs.windows(2).all(|pair| pair[0].end <= pair[1].start));
            for Anchor { core, reach, .. } in anchors {
                prop_assert!(runs.iter().any(|run| run.start <= core.start && core.end <= run.end));
                prop_assert!(reach.into_iter().all(|it| runs.iter().any(|run| run.contains(&it))));
            }
        }
    }
}
