//! Two signals of different traits, and what is concluded of them.

use std::sync::Arc;

use fineloci_stats::Policy;
use serde::Serialize;

use crate::{
    Origin, Priors, Site,
    locus::{Locus, Signal},
};

pub struct Pair {
    pub sides: [Side; 2],
    /// Those that both loci have.
    pub variants: usize,
    /// h0 to h4, if they can be judged.
    pub posterior: Option<[f64; 5]>,
    /// The likeliest variant if they share one, and its probability then.
    pub shared: Option<(Arc<Site>, f64)>,
    pub verdict: Verdict,
}

pub struct Side {
    pub origin: Arc<Origin>,
    pub signal: usize,
    /// The variant with its largest Bayes factor.
    pub best: Arc<Site>,
    /// The share of its posterior that is on the variants that both loci have.
    pub overlap: f64,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(into = "&str")]
pub enum Verdict {
    Shared,
    Distinct,
    Unclear,
    /// One signal lies outside the other's locus.
    Apart,
    /// Both lie in both loci, but one mostly on variants that the other trait lacks.
    TooFewVariants,
}

impl From<Verdict> for &str {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Shared => "shared",
            Verdict::Distinct => "distinct",
            Verdict::Unclear => "unclear",
            Verdict::Apart => "apart",
            Verdict::TooFewVariants => "too_few_variants",
        }
    }
}

impl Verdict {
    pub const ALL: [Self; 5] =
        [Self::Shared, Self::Distinct, Self::Unclear, Self::Apart, Self::TooFewVariants];
}

impl Pair {
    /// That of the tables and their rows.
    pub(crate) fn order(&self) -> impl Ord + use<> {
        self.sides.each_ref().map(|side| (side.origin.order, side.signal))
    }

    /// Of two loci's signals, but for those of which neither lies in the other's locus.
    pub(crate) fn all(first: &Locus, second: &Locus, priors: Priors) -> Vec<Self> {
        let [one, other] = [first, second].map(|it| (it.origin.order[0], &it.origin.trait_name));
        if one == other {
            return Vec::new();
        }
        let lie_in = |locus: &Locus, other: &Locus| {
            let lies_in = |signal| locus.share_within(signal, &other.spans) >= Policy::MIN_OVERLAP;
            Vec::from_iter(locus.signals.iter().map(lies_in))
        };
        let (ours, theirs) = (lie_in(first, second), lie_in(second, first));
        let (shared, mut pairs) = (first.shared_variants(second), Vec::new());
        for (a, a_lies_in) in first.signals.iter().zip(ours) {
            for (b, &b_lies_in) in
                second.signals.iter().zip(&theirs).filter(|it| a_lies_in || *it.1)
            {
                pairs.push(Self::new(
                    [(first, a), (second, b)],
                    &shared,
                    !(a_lies_in && b_lies_in),
                    priors,
                ));
            }
        }
        pairs
    }

    fn new(
        signals: [(&Locus, &Signal); 2],
        shared: &[[usize; 2]],
        is_apart: bool,
        priors: Priors,
    ) -> Self {
        let [(first, a), (_, b)] = signals;
        let (mut sums, mut products, mut likeliest) = ([0.0; 2], 0.0, (0, 0.0));
        for &[ours, theirs] in shared {
            let product = a.factors[ours] * b.factors[theirs];
            (sums, products) =
                ([sums[0] + a.factors[ours], sums[1] + b.factors[theirs]], products + product);
            likeliest = if product > likeliest.1 { (ours, product) } else { likeliest };
        }
        let sides = [0, 1].map(|side| {
            let (locus, signal) = signals[side];
            let (origin, best) = (locus.origin.clone(), locus.sites[signal.best].clone());
            Side { origin, signal: signal.number, best, overlap: sums[side] / signal.total }
        });
        let is_judged = sides.iter().all(|it| it.overlap >= Policy::MIN_OVERLAP);
        let posterior = is_judged.then(|| priors.posterior([a.peak, b.peak], sums, products));
        let verdict = match posterior {
            Some([.., h4]) if h4 > Policy::COLOCALISED => Verdict::Shared,
            Some([.., h3, _]) if h3 > Policy::COLOCALISED => Verdict::Distinct,
            Some(_) => Verdict::Unclear,
            None if is_apart => Verdict::Apart,
            None => Verdict::TooFewVariants,
        };
        let (variants, (place, product)) = (shared.len(), likeliest);
        let shared =
            (is_judged && product > 0.0).then(|| (first.sites[place].clone(), product / products));
        Self { sides, variants, posterior, shared, verdict }
    }
}
