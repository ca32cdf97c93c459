//! The genetic algorithm. A genome lists how its model differs from the landscape's reference.

use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::{Deserialize, Serialize};

use super::{LEAST_GAIN, Landscape};

pub const ISLANDS: u64 = 4;
const POPULATION: usize = 100;
const ELITE: usize = 10;
const PATIENCE: usize = 400;
const GENERATIONS: usize = 2000;
const NEIGHBOURS: usize = 12;

/// What the islands share.
#[derive(Serialize, Deserialize)]
pub struct Archipelago {
    landscape: Landscape,
    /// The current model, as a genome.
    seed: Vec<usize>,
    /// The variants most correlated with each. Mutations change these together, since under tight
    /// linkage no single change helps.
    neighbours: Vec<Vec<usize>>,
}

struct Individual {
    gain: f64,
    genome: Vec<usize>,
}

fn toggle(genome: &mut Vec<usize>, variant: usize) {
    match genome.binary_search(&variant) {
        Ok(place) => _ = genome.remove(place),
        Err(place) => genome.insert(place, variant),
    }
}

impl Archipelago {
    /// Climbs from the landscape's reference, the current model, and starts the islands from both.
    pub fn new(mut landscape: Landscape) -> Self {
        let start = landscape.included.clone();
        landscape.climb();
        let seed = (0..start.len())
            .filter(|&variant| start[variant] != landscape.included[variant])
            .collect();
        let diagonal = landscape.swept.diag().to_vec();
        let neighbours_of = |variant: usize| {
            let closeness = |(other, entry): (usize, &f64)| {
                let (shared, both) = (entry * entry, diagonal[variant] * diagonal[other]);
                // A variant in the model and one outside it have diagonals of opposite sign.
                (
                    shared
                        / (both.abs() + if both < 0.0 { shared } else { 0.0 } + f64::MIN_POSITIVE),
                    other,
                )
            };
            let mut others: Vec<_> =
                landscape.swept.row(variant).iter().enumerate().map(closeness).collect();
            others.swap_remove(variant);
            if others.len() > NEIGHBOURS {
                others.select_nth_unstable_by(NEIGHBOURS, |a, b| {
                    b.0.total_cmp(&a.0).then(a.1.cmp(&b.1))
                });
            }
            let mut nearest: Vec<_> = others.iter().take(NEIGHBOURS).map(|other| other.1).collect();
            nearest.sort_unstable();
            nearest
        };
        let neighbours = (0..start.len()).map(neighbours_of).collect();
        Self { landscape, seed, neighbours }
    }

    /// Evolves one island, and returns its best genome.
    pub fn evolve(&self, seed: u64) -> Vec<usize> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut scratch, model) = (Vec::new(), self.landscape.model());
        let mut judge = |genome: Vec<usize>| Individual {
            gain: self.landscape.gain(&genome, &mut scratch),
            genome,
        };
        let mut population = vec![judge(Vec::new()), judge(self.seed.clone())];
        let mut spare = Vec::new();
        let (mut record, mut idle) = (0.0, 0);
        for _ in 0..GENERATIONS {
            let parents = population.len();
            for _ in ELITE..POPULATION {
                // The population is sorted, so the better of two is the earlier.
                let [a, b] = [(); 2]
                    .map(|()| random.random_range(0..parents).min(random.random_range(0..parents)));
                let mut child: Vec<usize> = spare.pop().unwrap_or_default();
                cross(&population[a].genome, &population[b].genome, &mut child, &mut random);
                self.mutate(&mut child, &model, &mut random);
                population.push(judge(child));
            }
            spare.extend(
                population.drain(ELITE.min(parents)..parents).map(|individual| individual.genome),
            );
            population.sort_by(|a, b| b.gain.total_cmp(&a.gain));
            population.dedup_by(|a, b| a.genome == b.genome);
            (record, idle) = if population[0].gain > record + LEAST_GAIN {
                (population[0].gain, 0)
            } else {
                (record, idle + 1)
            };
            if idle == PATIENCE {
                break;
            }
        }
        population.swap_remove(0).genome
    }

    /// Toggles a variant of the pool, the reference or the genome, and up to three of its neighbours.
    fn mutate(&self, genome: &mut Vec<usize>, model: &[usize], random: &mut Xoshiro256PlusPlus) {
        let chosen = match random.random_range(0..4) {
            0 => model.choose(random).copied(),
            1 => genome.choose(random).copied(),
            2 => None,
            _ => return,
        };
        let variant = chosen.unwrap_or_else(|| random.random_range(0..self.neighbours.len()));
        toggle(genome, variant);
        for _ in 0..[0, 0, 0, 1, 1, 1, 2, 3][random.random_range(0..8)] {
            self.neighbours[variant]
                .choose(random)
                .into_iter()
                .for_each(|&neighbour| toggle(genome, neighbour));
        }
    }

    /// The landscape around the best of the islands' genomes, polished.
    pub fn best(&self, genomes: &[Vec<usize>]) -> Landscape {
        let (mut scratch, mut best): (_, (f64, &[usize])) = (Vec::new(), (0.0, &[]));
        for genome in genomes {
            let gain = self.landscape.gain(genome, &mut scratch);
            if gain > best.0 + LEAST_GAIN {
                best = (gain, genome);
            }
        }
        let mut landscape = self.landscape.clone();
        landscape.move_by(best.1);
        landscape.climb();
        landscape
    }
}

/// Uniform crossover: what the parents share, and half of the rest.
fn cross(a: &[usize], b: &[usize], child: &mut Vec<usize>, random: &mut Xoshiro256PlusPlus) {
    let mut coins: u64 = random.random();
    let mut heads = || {
        coins = coins.rotate_left(1);
        coins & 1 == 1
    };
    child.clear();
    child.extend(a.iter().filter(|variant| b.contains(variant) || heads()));
    child.extend(b.iter().filter(|variant| !a.contains(variant) && heads()));
    child.sort_unstable();
}
