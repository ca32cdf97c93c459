//! The variants, in genome order: where each lies, who carries it, and the recombination before it.

use std::ops::Range;

use rand::RngExt;

use super::{
    bits::ONE,
    design::{CohortDesign, Span},
    genealogy::Genealogy,
    mosaic::Donors,
};
use crate::random::{Purpose, Random, gamma, normal, stream};

// These and the genealogy's constants are fitted to the decay of r² in real people; docs/simulate.md has the comparison.
/// Bases after which a haplotype takes a new label.
const LABEL_BASES: f64 = 120e3;
/// Recombination is a gamma process, which gathers it in hotspots about this far apart.
const HOTSPOT_BASES: f64 = 11e3;
/// The recombination rate is log-normal between regions of this length, with this standard deviation.
const REGION_BASES: usize = 1_000_000;
const REGION_SPREAD: f64 = 0.7;

/// Transitions are twice as common as transversions; arrays avoid A/T and C/G.
const ALLELES: [[char; 2]; 6] =
    [['A', 'G'], ['C', 'T'], ['A', 'G'], ['C', 'T'], ['A', 'C'], ['G', 'T']];

pub struct Site {
    pub position: usize,
    pub starts_chromosome: bool,
    pub origin: Origin,
}

pub enum Origin {
    Drawn(Mutation),
    Copied { bim_line: String, donors: Donors },
}

pub struct Mutation {
    pub chromosome: usize,
    /// The minor allele, which is the effect allele, and the major one.
    pub alleles: [char; 2],
    /// The chance, out of [`ONE`], that a haplotype has taken a new label since the last site.
    pub relabel: u32,
    /// The labels that carry the mutation, in each population.
    pub carriers: Vec<Range<u32>>,
    pub mutation_is_minor: bool,
}

pub fn sites(design: &CohortDesign, seed: u64) -> impl Iterator<Item = Site> + Send {
    design.spans().into_iter().zip(1..).flat_map(move |(span, chromosome)| {
        let mut walk =
            Walk::new(design, chromosome, span, stream(seed, Purpose::Sites, chromosome));
        (0..span.variants).map(move |index| walk.site(index))
    })
}

/// A walk along one chromosome.
struct Walk {
    chromosome: usize,
    span: Span,
    random: Random,
    genealogy: Genealogy,
    region_rates: Vec<f64>,
    /// The share of the chromosome that lies ahead.
    ahead: f64,
    position: usize,
    carriers: Vec<Range<f64>>,
}

impl Walk {
    fn new(design: &CohortDesign, chromosome: usize, span: Span, mut random: Random) -> Self {
        let genealogy = Genealogy::new(design, &mut random);
        let rate = |_| libm::exp(REGION_SPREAD * (normal(&mut random) - REGION_SPREAD / 2.));
        let region_rates = (0..=span.length / REGION_BASES).map(rate).collect();
        let carriers = vec![0.0..0.0; design.populations];
        Self { chromosome, span, random, genealogy, region_rates, ahead: 1., position: 0, carriers }
    }

    fn site(&mut self, index: usize) -> Site {
        let Self { random, span, .. } = self;
        // The nearest of the remaining uniform positions; adding the index keeps them distinct.
        self.ahead *= libm::pow(random.random(), 1. / (span.variants - index) as f64);
        let position =
            ((1. - self.ahead) * (span.length - span.variants) as f64) as usize + index + 1;
        let bases = (position - self.position) as f64 * self.region_rates[position / REGION_BASES];
        self.position = position;

        let distance = HOTSPOT_BASES * gamma(random, bases / HOTSPOT_BASES);
        self.genealogy.advance(distance, random);
        let frequency = self.genealogy.mutate(&mut self.carriers, random);
        // Some recombination falls outside hotspots, so that few variants are exact copies of another.
        let relabel = if index == 0 {
            1.
        } else {
            -libm::expm1(-(0.8 * distance + 0.2 * bases) / LABEL_BASES)
        };
        let mut alleles = ALLELES[random.random_range(0..ALLELES.len())];
        alleles.rotate_left(random.random_range(0..2));
        let label = |share: f64| (share * f64::from(ONE)).round() as u32;
        let mutation = Mutation {
            chromosome: self.chromosome,
            alleles,
            // Rounded at random, since in a dense panel it is often under one unit.
            relabel: (relabel * f64::from(ONE) + random.random::<f64>()) as u32,
            carriers: self
                .carriers
                .iter()
                .map(|labels| label(labels.start)..label(labels.end))
                .collect(),
            mutation_is_minor: frequency <= 0.5,
        };
        Site { position, starts_chromosome: index == 0, origin: Origin::Drawn(mutation) }
    }
}
