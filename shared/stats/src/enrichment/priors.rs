//! What is known of each variant before the trait is seen.

use std::collections::HashMap;

use fineloci_linalg::product;
use libm::log;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

/// The least given prior, as a share of the mean one.
const FLOOR: f64 = 0.1;
const LARGEST_PROBABILITY: f64 = 0.99;

/// A prior for each variant, from the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Given {
    /// Finite, and not negative.
    pub values: Vec<f64>,
    /// Otherwise they are weights, of which only the ratios matter.
    pub is_probability: bool,
}

/// Annotations and given priors. Variants that are alike in both share a class, so a few binary
/// annotations cost a few classes, whatever the number of variants.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Priors {
    /// The binary annotations, then the continuous ones.
    names: Vec<String>,
    binary: usize,
    given: Option<Given>,
    pub(super) class_of: Vec<u32>,
    /// For each class, its number of variants.
    pub(super) sizes: Vec<u32>,
    /// For each class, its given log odds.
    pub(super) offsets: Vec<f64>,
    /// The binary annotations of each class, in rising order, and where each class's list starts.
    members: Vec<u16>,
    starts: Vec<usize>,
    /// The standardised continuous annotations, class by class.
    scores: Vec<f32>,
}

/// One annotation, over the variants.
#[derive(Clone, Copy, Default)]
pub(super) struct Spread {
    pub covered: usize,
    pub variance: f64,
    /// The largest distance from the mean.
    pub reach: f64,
}

impl Given {
    fn log_odds(&self) -> impl Fn(usize) -> f64 {
        let mean = self.values.iter().sum::<f64>() / self.values.len() as f64;
        move |variant| {
            let value = self.values[variant].max(FLOOR * mean);
            match self.is_probability {
                _ if value == 0.0 => 0.0,
                true => log(value / (1.0 - value.min(LARGEST_PROBABILITY))),
                false => log(value / mean),
            }
        }
    }
}

impl Priors {
    /// A binary annotation lists the variants that it covers, each once. A continuous one has a
    /// value for every variant, and NaN stands for its mean.
    pub fn new(
        variants: usize,
        binary: Vec<(String, Vec<u32>)>,
        continuous: Vec<(String, Vec<f32>)>,
        given: Option<Given>,
    ) -> Self {
        assert!(binary.len() < u16::MAX.into());
        let mut priors = Self { binary: binary.len(), given, ..Self::default() };
        priors.starts = vec![0; variants + 1];
        for &variant in binary.iter().flat_map(|(_, covered)| covered) {
            priors.starts[variant as usize + 1] += 1;
        }
        for variant in 0..variants {
            priors.starts[variant + 1] += priors.starts[variant];
        }
        priors.members = vec![0; priors.starts[variants]];
        let mut next = priors.starts.clone();
        for (annotation, (name, covered)) in (0..).zip(binary) {
            priors.names.push(name);
            for variant in covered {
                priors.members[next[variant as usize]] = annotation;
                next[variant as usize] += 1;
            }
        }
        let width = continuous.len();
        priors.scores = vec![0.0; variants * width];
        for (annotation, (name, values)) in continuous.into_iter().enumerate() {
            priors.names.push(name);
            let cells = priors.scores.iter_mut().skip(annotation).step_by(width);
            cells.zip(standardised(&values)).for_each(|(cell, score)| *cell = score);
        }

        priors.class_of = (0..variants as u32).collect();
        priors.classified()
    }

    /// The same annotations, with other given priors.
    #[must_use]
    pub fn with_given(&self, given: Given) -> Self {
        let mut priors = Self {
            given: Some(given),
            starts: vec![0],
            members: Vec::new(),
            scores: Vec::new(),
            ..self.clone()
        };
        for (variant, class) in (0..).zip(&mut priors.class_of) {
            let (members, scores) = self.class(std::mem::replace(class, variant) as usize);
            priors.members.extend(members);
            priors.scores.extend(scores);
            priors.starts.push(priors.members.len());
        }
        priors.classified()
    }

    /// From a class for each variant.
    fn classified(mut self) -> Self {
        let all = self.class_of.clone();
        if self.names.len() > self.binary {
            self.describe_classes(all.len());
            return self;
        }
        let mut firsts = HashMap::new();
        let first_alike = |&variant: &u32| {
            let given = self.given.as_ref().map(|it| it.values[variant as usize].to_bits());
            *firsts.entry((self.class(variant as usize).0, given)).or_insert(variant)
        };
        self.class_of = all.iter().map(first_alike).collect();
        self.select(&all)
    }

    pub fn is_empty(&self) -> bool {
        !self.has_annotations() && self.given.is_none()
    }

    pub fn has_annotations(&self) -> bool {
        !self.names.is_empty()
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn given(&self) -> Option<&Given> {
        self.given.as_ref()
    }

    /// One for each variant of a continuous annotation, and for each that a binary one covers.
    pub fn values(&self) -> usize {
        let of_class = |((members, scores), &size): ((&[u16], &[f32]), &u32)| {
            (members.len() + scores.len()) * size as usize
        };
        self.classes().zip(&self.sizes).map(of_class).sum()
    }

    /// The priors of these variants, in this order.
    #[must_use]
    pub fn select(&self, rows: &[u32]) -> Self {
        if self.is_empty() {
            return Self::default();
        }
        let given = self.given.as_ref().map(|given| Given {
            values: rows.iter().map(|&row| given.values[row as usize]).collect(),
            is_probability: given.is_probability,
        });
        let (names, binary) = (self.names.clone(), self.binary);
        let mut chosen = Self { names, binary, given, starts: vec![0], ..Self::default() };
        let mut renumbered = vec![None; self.starts.len()];
        for &row in rows {
            let class = self.class_of[row as usize] as usize;
            let class = *renumbered[class].get_or_insert_with(|| {
                let (members, scores) = self.class(class);
                chosen.members.extend(members);
                chosen.scores.extend(scores);
                chosen.starts.push(chosen.members.len());
                chosen.starts.len() as u32 - 2
            });
            chosen.class_of.push(class);
        }
        chosen.describe_classes(chosen.starts.len() - 1);
        chosen
    }

    fn describe_classes(&mut self, classes: usize) {
        (self.sizes, self.offsets) = (vec![0; classes], vec![0.0; classes]);
        let log_odds = self.given.as_ref().map(Given::log_odds);
        for (variant, &class) in self.class_of.iter().enumerate() {
            self.sizes[class as usize] += 1;
            self.offsets[class as usize] = log_odds.as_ref().map_or(0.0, |of| of(variant));
        }
    }

    fn class(&self, class: usize) -> (&[u16], &[f32]) {
        let width = self.names.len() - self.binary;
        let members = &self.members[self.starts[class]..self.starts[class + 1]];
        (members, &self.scores[class * width..][..width])
    }

    fn classes(&self) -> impl Iterator<Item = (&[u16], &[f32])> {
        (0..self.sizes.len()).map(|class| self.class(class))
    }

    pub(super) fn is_continuous(&self, annotation: usize) -> bool {
        annotation >= self.binary
    }

    /// How many annotations a class has, on average.
    pub(super) fn density(&self) -> usize {
        (self.members.len() + self.scores.len()) / self.sizes.len().max(1)
    }

    pub(super) fn spreads(&self) -> Vec<Spread> {
        let (count, sizes) = (self.class_of.len(), self.sizes.iter().map(|&size| f64::from(size)));
        let totals = self.sums(&sizes.clone().collect::<Vec<_>>());
        let means: Vec<_> = totals.iter().map(|total| total / count.max(1) as f64).collect();
        let mut spreads = vec![Spread { covered: count, ..Spread::default() }; self.names.len()];
        for ((spread, &total), mean) in spreads[..self.binary].iter_mut().zip(&totals).zip(&means) {
            let (variance, reach) = (mean * (1.0 - mean), mean.max(1.0 - mean));
            *spread = Spread { covered: total as usize, variance, reach };
        }
        for ((_, scores), size) in self.classes().zip(sizes) {
            let columns = spreads[self.binary..].iter_mut().zip(&means[self.binary..]);
            for ((spread, mean), &score) in columns.zip(scores) {
                let distance = (f64::from(score) - mean).abs();
                spread.variance += size * distance * distance / count as f64;
                spread.reach = spread.reach.max(distance);
            }
        }
        spreads
    }

    /// `A c`, where A has a row for each class, a column for each annotation, and a last one of ones.
    pub(super) fn combine(&self, coefficients: &[f64]) -> Vec<f64> {
        let (intercept, slopes) = (coefficients[self.names.len()], &coefficients[self.binary..]);
        let combine = |(members, scores): (&[u16], &[f32])| {
            let steps: f64 = members.iter().map(|&it| coefficients[usize::from(it)]).sum();
            let line: f64 = scores.iter().zip(slopes).map(|(&x, slope)| f64::from(x) * slope).sum();
            intercept + steps + line
        };
        self.classes().map(combine).collect()
    }

    /// `A' w`.
    pub(super) fn sums(&self, weights: &[f64]) -> Vec<f64> {
        let mut sums = vec![0.0; self.names.len()];
        for ((members, scores), &weight) in self.classes().zip(weights) {
            members.iter().for_each(|&it| sums[usize::from(it)] += weight);
            add_scaled(&mut sums[self.binary..], weight, scores);
        }
        sums.push(weights.iter().sum());
        sums
    }

    /// The upper triangle of `A' diag(w) A`, by rows.
    pub(super) fn products(&self, weights: &[f64]) -> Vec<Vec<f64>> {
        let last = self.names.len();
        let mut rows = vec![vec![0.0; last + 1]; last + 1];
        for ((members, scores), &weight) in self.classes().zip(weights) {
            for (rank, &first) in members.iter().enumerate() {
                let row = &mut rows[usize::from(first)];
                members[rank..].iter().for_each(|&it| row[usize::from(it)] += weight);
                add_scaled(&mut row[self.binary..], weight, scores);
            }
            for (rank, &score) in scores.iter().enumerate() {
                let first = self.binary + rank;
                add_scaled(&mut rows[first][first..], weight * f64::from(score), &scores[rank..]);
            }
        }
        rows.iter_mut().zip(self.sums(weights)).for_each(|(row, sum)| row[last] = sum);
        rows
    }

    /// As [`Self::products`]. Where most variants have many annotations it uses faer, which workers may not.
    pub(super) fn products_on_coordinator(&self, weights: &[f64]) -> Vec<Vec<f64>> {
        const CLASSES_AT_ONCE: usize = 512;
        /// A dense product outruns the sparse one from one entry in so many.
        const DENSE_ONE_IN: usize = 8;
        let width = self.names.len() + 1;
        if self.names.len() <= super::MAX_FACTORISED || DENSE_ONE_IN * self.density() < width {
            return self.products(weights);
        }
        let (mut sums, mut classes) = (Array2::zeros((width, width)), self.classes());
        for weights in weights.chunks(CLASSES_AT_ONCE) {
            let mut block = Array2::zeros((weights.len(), width));
            for ((mut row, weight), (members, scores)) in
                block.rows_mut().into_iter().zip(weights).zip(&mut classes)
            {
                let root = weight.sqrt();
                members.iter().for_each(|&it| row[usize::from(it)] = root);
                (self.binary..).zip(scores).for_each(|(at, &it)| row[at] = root * f64::from(it));
                row[width - 1] = root;
            }
            sums += &product(block.t(), block.view());
        }
        sums.rows().into_iter().map(|row| row.to_vec()).collect()
    }
}

fn add_scaled(sums: &mut [f64], factor: f64, scores: &[f32]) {
    sums.iter_mut().zip(scores).for_each(|(sum, &score)| *sum += factor * f64::from(score));
}

fn standardised(values: &[f32]) -> impl Iterator<Item = f32> {
    let known = values.iter().filter(|it| !it.is_nan()).map(|&it| f64::from(it));
    let count = known.clone().count() as f64;
    let mean = known.clone().sum::<f64>() / count;
    let deviation = (known.map(|it| (it - mean) * (it - mean)).sum::<f64>() / count).sqrt();
    let scores = values.iter().map(move |&value| ((f64::from(value) - mean) / deviation) as f32);
    scores.map(|score| if score.is_finite() { score } else { 0.0 })
}
