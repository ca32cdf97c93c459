//! Founders who copy stretches of real people.
//!
//! Each founder changes donor at places of their own, so LD fades with distance and no two are alike.
//! A population favours some donors, with Dirichlet weights w that are drawn anew in each region:
//! `Fst = (sum w² - 1 / donors) / 2`, which has the mean `1 / (2 (concentration + 1))`.

use std::sync::Arc;

use rand::RngExt;

use super::{
    bits::{Bits, PEOPLE},
    design::{CohortDesign, DonorMissing},
    panel::{Panel, Phased},
    sites::{Origin, Site},
};
use crate::{
    Error,
    random::{Purpose, Random, exponential, gamma, stream},
};

/// The mean length of a copied stretch.
const STRETCH_BASES: f64 = 2e6;
/// With several populations, everyone changes donor after this many bases.
const REGION_BASES: usize = 3_000_000;

/// What a site offers to copy.
pub struct Donors {
    /// Each donor's two alleles.
    alleles: Vec<u8>,
    /// Whose call is copied as missing.
    missing: Option<Vec<bool>>,
    /// For each population, the running sum of the donors' weights.
    weights: Arc<Vec<Vec<f64>>>,
    starts_region: bool,
}

/// The sites of one of the panel's stretches.
pub fn sites(
    panel: &Panel,
    rank: usize,
    design: &CohortDesign,
    seed: u64,
) -> Result<Vec<Site>, Error> {
    let rows = &panel.stretches[rank];
    let mut random = stream(seed, Purpose::Sites, rank);
    let phased = panel.phased(rows, design.donor_missing, &mut random)?;
    let (mut weights, mut region) = (Arc::default(), None);
    let site = |(index, (&row, phased)): (usize, (&u32, Phased))| {
        let Phased { is_minor, alleles, was_missing } = phased;
        let variant = panel.variant(row);
        let position = variant.position as usize;
        let here = if design.populations > 1 { position / REGION_BASES } else { 0 };
        let starts_region = region.replace(here) != Some(here);
        if starts_region {
            let draw = |_| running_weights(panel.people(), design, &mut random);
            weights = Arc::new((0..design.populations).map(draw).collect());
        }
        let mut names = [variant.effect_allele, variant.other_allele];
        names.rotate_left(usize::from(!is_minor));
        let ([minor, major], chromosome) = (names, variant.chromosome.name());
        let bim_line = format!("{chromosome}\t{}\t0\t{position}\t{minor}\t{major}", variant.id);
        let missing = (design.donor_missing == DonorMissing::Keep).then_some(was_missing);
        let donors = Donors { alleles, missing, weights: Arc::clone(&weights), starts_region };
        Site {
            position,
            starts_chromosome: index == 0,
            origin: Origin::Copied { bim_line, donors },
        }
    };
    Ok(rows.iter().zip(phased).enumerate().map(site).collect())
}

fn running_weights(donors: usize, design: &CohortDesign, random: &mut Random) -> Vec<f64> {
    let shape = (0.5 / design.fst - 1.) / donors as f64;
    let mut sum = 0.;
    let next = |_| {
        sum += if design.populations > 1 { gamma(random, shape) } else { 1. };
        sum
    };
    (0..donors).map(next).collect()
}

/// Whom each founder of a group is copying.
pub struct Copying {
    /// [`PEOPLE`] for each role.
    donors: Vec<usize>,
    population: usize,
    next_change: f64,
    random: Random,
}

impl Copying {
    pub fn new(roles: usize, population: usize, random: Random) -> Self {
        Self { donors: vec![0; roles * PEOPLE], population, next_change: 0., random }
    }

    /// Sets each role's haplotypes that have the major allele.
    pub fn call(&mut self, position: usize, offered: &Donors, founders: &mut [Bits]) {
        let Self { donors, next_change, random, .. } = self;
        let weights = &offered.weights[self.population];
        let draw = |random: &mut Random| {
            let (below_last, total) = (&weights[..weights.len() - 1], weights[weights.len() - 1]);
            let target = total * random.random::<f64>();
            below_last.partition_point(|&sum| sum <= target)
        };
        let spacing = STRETCH_BASES / donors.len() as f64;
        if offered.starts_region {
            donors.fill_with(|| draw(random));
            *next_change = position as f64 + spacing * exponential(random);
        }
        while *next_change < position as f64 {
            let founder = random.random_range(0..donors.len());
            donors[founder] = draw(random);
            *next_change += spacing * exponential(random);
        }
        let words = founders.iter_mut().flat_map(|bits| &mut bits.0);
        for (word, donors) in words.zip(donors.chunks(32)) {
            *word = donors
                .iter()
                .rfold(0, |word, &donor| word << 2 | u64::from(offered.alleles[donor]));
        }
    }

    /// Marks as missing, in each role's `.bed` codes, the calls that are copied so.
    pub fn hide(&self, offered: &Donors, founders: &mut [Bits]) {
        let Some(missing) = &offered.missing else { return };
        let words = founders.iter_mut().flat_map(|bits| &mut bits.0);
        for (word, donors) in words.zip(self.donors.chunks(32)) {
            let hidden =
                donors.iter().rfold(0, |word, &donor| word << 2 | u64::from(missing[donor]));
            *word = *word & !(hidden << 1) | hidden;
        }
    }
}
