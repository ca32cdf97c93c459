//! The genetic algorithm. An individual is a change: how its model differs from the reference.

use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::{MIN_GAIN, SweptGram};

/// The most islands, and the variants of a pool that call for each after the first.
const ISLANDS: usize = 4;
const POOL_PER_ISLAND: usize = 100;
const POPULATION: usize = 100;
const ELITE: usize = 10;
/// The most generations without a gain. A smaller pool gets one for each variant.
const PATIENCE: usize = 400;
const GENERATIONS: usize = 2000;
const NEIGHBOURS: usize = 12;

/// What the islands share.
pub struct Islands {
    swept: SweptGram,
    /// The current model, as a change.
    seed: Vec<usize>,
    /// The variants most correlated with each. Mutations change these together, since under tight
    /// LD no single change helps.
    neighbours: Vec<Vec<usize>>,
}

struct Individual {
    gain: f64,
    change: Vec<usize>,
}

fn toggle(change: &mut Vec<usize>, variant: usize) {
    match change.binary_search(&variant) {
        Ok(place) => _ = change.remove(place),
        Err(place) => change.insert(place, variant),
    }
}

impl Islands {
    /// Climbs from the reference, the current model, and starts the islands from both.
    pub fn new(mut swept: SweptGram) -> Self {
        let start = swept.included.clone();
        swept.climb();
        let seed =
            (0..start.len()).filter(|&variant| start[variant] != swept.included[variant]).collect();
        let diagonal = swept.swept.diag().to_vec();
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
                swept.swept.row(variant).iter().enumerate().map(closeness).collect();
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
        Self { swept, seed, neighbours }
    }

    /// The matrix swept on the best model that any island finds, polished.
    pub fn search(self, seed: u64) -> SweptGram {
        let islands = ISLANDS.min(1 + self.neighbours.len() / POOL_PER_ISLAND) as u64;
        let first = seed.wrapping_mul(ISLANDS as u64);
        self.best(&Vec::from_iter((0..islands).map(|it| self.evolve(first.wrapping_add(it)))))
    }

    /// Evolves one island, and returns its best change.
    fn evolve(&self, seed: u64) -> Vec<usize> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut scratch, model) = (Vec::new(), self.swept.model());
        let mut judge = |change: Vec<usize>| Individual {
            gain: self.swept.gain(&change, &mut scratch),
            change,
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
                cross(&population[a].change, &population[b].change, &mut child, &mut random);
                self.mutate(&mut child, &model, &mut random);
                population.push(judge(child));
            }
            spare.extend(
                population.drain(ELITE.min(parents)..parents).map(|individual| individual.change),
            );
            population.sort_by(|a, b| b.gain.total_cmp(&a.gain));
            population.dedup_by(|a, b| a.change == b.change);
            (record, idle) = if population[0].gain > record + MIN_GAIN {
                (population[0].gain, 0)
            } else {
                (record, idle + 1)
            };
            if idle >= PATIENCE.min(self.neighbours.len()) {
                break;
            }
        }
        population.swap_remove(0).change
    }

    /// Toggles a variant of the pool, the reference or the change, and up to three of its neighbours.
    fn mutate(&self, change: &mut Vec<usize>, model: &[usize], random: &mut Xoshiro256PlusPlus) {
        let chosen = match random.random_range(0..4) {
            0 => model.choose(random).copied(),
            1 => change.choose(random).copied(),
            2 => None,
            _ => return,
        };
        let variant = chosen.unwrap_or_else(|| random.random_range(0..self.neighbours.len()));
        toggle(change, variant);
        for _ in 0..[0, 0, 0, 1, 1, 1, 2, 3][random.random_range(0..8)] {
            self.neighbours[variant]
                .choose(random)
                .into_iter()
                .for_each(|&neighbour| toggle(change, neighbour));
        }
    }

    fn best(&self, changes: &[Vec<usize>]) -> SweptGram {
        let (mut scratch, mut best): (_, (f64, &[usize])) = (Vec::new(), (0.0, &[]));
        for change in changes {
            let gain = self.swept.gain(change, &mut scratch);
            if gain > best.0 + MIN_GAIN {
                best = (gain, change);
            }
        }
        let mut swept = self.swept.clone();
        swept.move_by(best.1);
        swept.climb();
        swept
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
