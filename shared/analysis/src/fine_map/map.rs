//! Where the loci lie: the anchors found so far, and the leads that are in LD across loci.

use std::ops::Range;

use fineloci_finemap::{
    Statistic, VariantIndex,
    loci::{self, Anchor, Extent},
};
use fineloci_stats::Policy;
use fineloci_tasks::{FindAnchors, MaskedPairs, Phase, ScoreTest};
use serde::{Deserialize, Serialize};

use crate::{
    Genome, Result,
    genome::with_margin,
    null_model::{Baseline, NullModel},
    raster::Sites,
};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct LocusMap {
    anchors: Vec<Anchor>,
    links: Vec<[VariantIndex; 2]>,
    /// Leads whose LD with each other is known, in order.
    compared: Vec<VariantIndex>,
    /// The variants of masked pairs, in order.
    pub favoured: Vec<VariantIndex>,
}

/// A run of one chromosome with a margin on each side: of so many variants, and of so many bases.
fn widened(genome: &Genome, run: &Range<usize>, margin: (usize, u32)) -> Range<usize> {
    with_margin(run.clone(), genome.chromosome_of(run.start), margin, |it| genome.position(it))
}

impl LocusMap {
    /// A single region is one locus.
    pub fn new(null: &NullModel) -> Self {
        let is_whole = null.is_one_region && null.genome.rows.len() <= Policy::MAX_REGION_VARIANTS;
        let whole = |(_, run): (_, Range<usize>)| Anchor {
            variant: run.start,
            reach: run.clone(),
            core: run,
        };
        Self {
            anchors: null.genome.chromosomes().filter(|_| is_whole).map(whole).collect(),
            ..Self::default()
        }
    }

    pub fn extents(&self) -> Vec<Extent> {
        loci::cut(&self.anchors, &self.links)
    }

    /// Makes anchors of the `leads`, and of the peaks among those `promising` variants, strongest first,
    /// that no locus holds yet.
    pub fn extend(
        &mut self,
        null: &NullModel,
        leads: &[VariantIndex],
        promising: &[VariantIndex],
    ) -> Result<()> {
        let genome = &null.genome;
        let (mut is_held, mut is_anchor) =
            (vec![false; genome.rows.len()], vec![false; genome.rows.len()]);
        for Anchor { variant, reach, .. } in &self.anchors {
            is_held[reach.clone()].fill(true);
            is_anchor[*variant] = true;
        }
        let mut by_shard = vec![[Vec::new(), Vec::new()]; genome.shards.len()];
        for (kind, (variants, is_done)) in
            [(leads, is_anchor), (promising, is_held)].iter().enumerate()
        {
            for &VariantIndex(variant) in variants.iter().filter(|it| !is_done[it.0]) {
                by_shard[genome.shards.partition_point(|it| it.end <= variant)][kind].push(variant);
            }
        }
        let (mut starts, mut tasks) = (Vec::new(), Vec::new());
        for (shard, own) in
            genome.shards.iter().zip(by_shard).filter(|it| !it.1.concat().is_empty())
        {
            let (span, middle) =
                (widened(genome, shard, Policy::PROXY_REACH), shard.start.midpoint(shard.end));
            starts.push(span.start);
            tasks.push(FindAnchors {
                candidates: own.concat().into_iter().map(|it| it - span.start).collect(),
                required: own[0].len(),
                gap: widened(genome, &(middle..middle + 1), Policy::PROXY_GAP).len() / 2,
                rows: genome.rows[span].to_vec(),
            });
        }
        let found = null.work.pass(Phase::Ld, "finding the loci", &[&genome.source], tasks)?;
        for (start, anchors) in starts.into_iter().zip(found) {
            let moved = |run: Range<usize>| start + run.start..start + run.end;
            let in_genome = |it: Anchor| Anchor {
                variant: start + it.variant,
                reach: moved(it.reach),
                core: moved(it.core),
            };
            self.anchors.extend(anchors.into_iter().map(in_genome));
        }
        Ok(())
    }

    /// Joins the loci whose leads are in LD, and says whether any were. Each list is one locus's.
    pub fn link(&mut self, null: &NullModel, loci: &[Vec<VariantIndex>]) -> Result<bool> {
        let each =
            loci.iter().enumerate().flat_map(|(locus, own)| own.iter().map(move |&it| (it, locus)));
        let (mut leads, old): (Vec<_>, Vec<_>) =
            each.partition(|it| self.compared.binary_search(&it.0).is_err());
        let new = leads.len();
        leads.extend(old);
        self.compared = leads.iter().map(|it| it.0).collect();
        let pairs = null.genome.pairs_in_ld(null.work, &self.compared, new, Policy::LINKED_R2)?;
        self.compared.sort_unstable();
        // Leads of one locus are not linked. If it is cut, their cores are still whole.
        let across = pairs.into_iter().filter(|&[a, b]| leads[a].1 != leads[b].1);
        let before = self.links.len();
        self.links.extend(across.map(|pair| pair.map(|it| leads[it].0)));
        Ok(self.links.len() > before)
    }

    /// Looks for neighbours whose joint chi-square exceeds `needed`, though neither's own does, and returns
    /// the variants of those that are new.
    pub fn add_masked_pairs(
        &mut self,
        baseline: &Baseline,
        scores: &[Statistic],
        needed: f64,
    ) -> Result<Vec<VariantIndex>> {
        let NullModel { work, genome, .. } = baseline.null;
        let spans =
            genome.shards.iter().map(|shard| widened(genome, shard, (MaskedPairs::REACH, 0)));
        let tasks = genome.shards.iter().zip(spans.clone()).map(|(shard, span)| MaskedPairs {
            rows: genome.rows[span.clone()].to_vec(),
            z: scores[span.clone()].iter().map(|statistic| statistic.z() as f32).collect(),
            own: shard.start - span.start..shard.end - span.start,
            needed,
        });
        let (mut pairs, mut tests) = (Vec::new(), Vec::new());
        work.enter(Phase::Ld);
        let shared = work.seat.and_then(|seat| {
            let in_span = |(span, task): (Range<usize>, _)| {
                seat.panel().masked_pairs(&task, &genome.counts[span])
            };
            spans.clone().zip(tasks.clone()).map(in_span).collect()
        });
        let own = || work.pass(Phase::Ld, "looking for masked pairs", &[&genome.source], tasks);
        for (span, found) in spans.zip(shared.map_or_else(own, Ok)?) {
            for pair in found {
                let variants = pair.places.map(|place| VariantIndex(span.start + place));
                let terms = genome.rows_of(&variants).into_iter().zip(pair.effects).collect();
                tests.push(ScoreTest { terms, z: pair.chi_square.sqrt() });
                pairs.push(variants);
            }
        }
        let corrected =
            pairs.into_iter().zip(genome.saddlepoints(work, || baseline.tails(), &tests)?);
        let mut new = Vec::new();
        for ([a, b], _) in corrected.filter(|(_, z)| z * z > needed) {
            let run = a.0.min(b.0)..a.0.max(b.0) + 1;
            if [a, b].iter().any(|it| self.favoured.binary_search(it).is_err()) {
                self.anchors.push(Anchor {
                    variant: a.0,
                    reach: widened(genome, &run, (Policy::LOCUS_NEIGHBOURS, 0)),
                    core: run,
                });
                new.extend([a, b]);
            }
        }
        new.sort_unstable();
        new.dedup();
        self.favoured.extend(&new);
        self.favoured.sort_unstable();
        Ok(new)
    }
}
