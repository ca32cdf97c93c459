//! The haplotypes of one group of people, carried along the genome.
//!
//! Founders' labels are drawn independently, so founders are unrelated however many there are.
//! Children copy their parents' alleles, with crossovers.

use rand::RngExt;

use super::{
    bits::{Bits, Coins, DIGITS, ONE, PEOPLE, below},
    mosaic::Copying,
    pedigree::Group,
    sites::{Origin, Site},
};
use crate::random::{Purpose, Random, exponential, stream};

/// 1.2 centimorgans a megabase.
const CROSSOVERS_PER_BASE: f64 = 1.2e-8;

pub struct Haplotypes {
    pub group: Group,
    /// The digits of each founder role's labels.
    labels: Vec<[Bits; DIGITS]>,
    coins: Coins,
    copying: Copying,
    meiosis: Meiosis,
    missing_coins: Coins,
    missing_chance: u32,
    /// `.bed` codes of the latest sites: for each site, one entry a role.
    pub calls: Vec<Bits>,
}

impl Haplotypes {
    pub fn new(group: Group, missing_rate: f64, seed: u64, index: usize) -> Self {
        let none = Bits::all(false);
        let random = stream(seed, Purpose::Meiosis, index);
        Self {
            group,
            labels: vec![[none; DIGITS]; group.founders],
            coins: Coins::new(stream(seed, Purpose::Haplotypes, index)),
            copying: Copying::new(
                group.founders,
                group.population,
                stream(seed, Purpose::Donors, index),
            ),
            meiosis: Meiosis { crossed: vec![none; group.children], next_crossover: 0., random },
            missing_coins: Coins::new(stream(seed, Purpose::MissingCalls, index)),
            missing_chance: (missing_rate * f64::from(ONE)).round() as u32,
            calls: Vec::new(),
        }
    }

    /// Replaces `calls` with those of the next sites.
    pub fn call(&mut self, sites: &[Site]) {
        let roles = self.group.roles();
        self.calls.resize(sites.len() * roles, Bits::all(false));
        fineloci_simd::vectorised(
            #[inline(always)]
            || {
                for (index, site) in sites.iter().enumerate() {
                    self.call_site(site, index * roles);
                }
            },
        );
    }

    #[inline(always)]
    fn call_site(&mut self, site: &Site, first_call: usize) {
        let calls = &mut self.calls[first_call..][..self.group.roles()];
        let (founders, children) = calls.split_at_mut(self.group.founders);
        match &site.origin {
            Origin::Copied { donors, .. } => self.copying.call(site.position, donors, founders),
            Origin::Drawn(mutation) => {
                let carriers = &mutation.carriers[self.group.population];
                for (major, labels) in founders.iter_mut().zip(&mut self.labels) {
                    if mutation.relabel > 0 {
                        // A local copy stays in registers.
                        let mut coins = self.coins;
                        let moved = coins.biased(mutation.relabel);
                        for digit in labels.iter_mut() {
                            *digit = moved.choose(coins.fair(), *digit);
                        }
                        self.coins = coins;
                    }
                    let mutated = below(carriers.start, |place| labels[place])
                        ^ below(carriers.end, |place| labels[place]);
                    *major = mutated ^ Bits::all(mutation.mutation_is_minor);
                }
            }
        }
        if let [father, mother] = *founders {
            self.meiosis.advance(site);
            for (major, crossed) in children.iter_mut().zip(&self.meiosis.crossed) {
                *major = Bits::FIRST.choose(
                    crossed.choose(father.swapped(), father),
                    crossed.choose(mother.swapped(), mother),
                );
            }
        }
        for call in calls.iter_mut() {
            // The codes 00, 10 and 11 count major alleles, and 01 is missing.
            *call = Bits::FIRST.choose(*call & call.swapped(), *call | call.swapped());
            if self.missing_chance > 0 {
                let missing = self.missing_coins.biased(self.missing_chance) & Bits::FIRST;
                *call = (missing | missing.swapped()).choose(Bits::FIRST, *call);
            }
        }
        if let Origin::Copied { donors, .. } = &site.origin {
            self.copying.hide(donors, &mut calls[..self.group.founders]);
        }
    }
}

/// Which of a parent's two haplotypes each child's haplotype follows.
struct Meiosis {
    crossed: Vec<Bits>,
    next_crossover: f64,
    random: Random,
}

impl Meiosis {
    fn advance(&mut self, site: &Site) {
        let Self { crossed, next_crossover, random } = self;
        let spacing = 1. / (CROSSOVERS_PER_BASE * (crossed.len() * 2 * PEOPLE) as f64);
        if site.starts_chromosome {
            crossed.fill_with(|| Bits::random(random));
            *next_crossover = site.position as f64 + spacing * exponential(random);
        }
        while *next_crossover < site.position as f64 {
            let child = random.random_range(0..crossed.len());
            crossed[child].flip(random.random_range(0..2 * PEOPLE));
            *next_crossover += spacing * exponential(random);
        }
    }
}
