//! One locus's evidence from individual genotypes, and its search and posterior.

use std::{cell::OnceCell, rc::Rc};

use fineloci_finemap::{
    CausalPrior, Choice, Evidence, Locus, Posterior, SignalEvidence, Start, Tally,
};
use fineloci_genotypes::{Columns, Imputation};
use fineloci_simd::add_scaled;
use fineloci_stats::{ScoreModel, saddlepoint::Tails};

use super::{gram::LocalGram, inputs::Inputs};
use crate::{SampleLocus, SearchLocus, Stretch, TaskError};

#[derive(Clone)]
pub(super) struct GenotypeEvidence<'a> {
    pub gram: LocalGram<'a>,
    /// Absent if scores are normal.
    model: Option<&'a ScoreModel>,
    tails: Rc<OnceCell<Tails<'a>>>,
}

impl<'a> GenotypeEvidence<'a> {
    fn new(inputs: &'a Inputs, stretch: &Stretch) -> Result<Self, TaskError> {
        Ok(Self::of(LocalGram::new(inputs, stretch, true)?, inputs.get().ok()))
    }

    pub fn of(gram: LocalGram<'a>, model: Option<&'a ScoreModel>) -> Self {
        Self { gram, model, tails: Rc::default() }
    }

    /// What it says of each of these leads, given the others.
    pub fn weigh(self, start: &Start, leads: &[usize], prior: &CausalPrior) -> Vec<SignalEvidence> {
        SignalEvidence::of_leads(self, &Start { leads: leads.to_vec(), ..start.clone() }, prior)
    }

    /// A weighted sum of centred variants.
    fn expanded(&self, terms: &[(usize, f64)]) -> Vec<f64> {
        let [mut sum, mut x] = [(); 2].map(|()| vec![0.0; self.gram.tested.samples()]);
        for &(variant, weight) in terms {
            self.gram.tested.expand(self.gram.kept[variant], &mut x);
            add_scaled(&mut sum, weight, &x);
        }
        sum
    }
}

impl Evidence for GenotypeEvidence<'_> {
    fn scores(&self) -> Vec<f64> {
        self.gram.scores.clone()
    }

    fn variances(&self) -> Vec<f64> {
        self.gram.variances.clone()
    }

    fn covariances(&self, variants: &[usize]) -> Vec<Vec<f64>> {
        self.gram.rows(variants, &Vec::from_iter(0..self.gram.kept.len()), false)
    }

    fn ld(&self, variant: usize) -> Vec<f64> {
        let LocalGram { tested, kept, .. } = &self.gram;
        let mut column = Columns::new(tested.samples());
        column.push(&self.expanded(&[(variant, 1.0)]), 3);
        let products =
            tested.centred_among(kept.iter().copied(), Imputation::Exact).project(&column);
        let squares = |place: usize| tested.counts()[kept[place]].sum_of_squares();
        let r2 = |(other, product): (usize, f64)| {
            product * product / (squares(variant) * squares(other))
        };
        products.into_iter().enumerate().map(|it| r2(it).min(1.0)).collect()
    }

    fn keep(&mut self, variants: &[usize]) {
        self.gram.keep(variants);
    }

    fn corrected_z(&self, terms: &[(usize, f64)], z: f64) -> f64 {
        let Some(model) = self.model.filter(|_| z.abs() > self.gram.model.saddlepoint_z) else {
            return z;
        };
        self.tails.get_or_init(|| Tails::new(model)).correct(&mut self.expanded(terms), z)
    }

    fn likelihood_ratios(
        &self,
        lead: &[(usize, f64)],
        fitted: (f64, f64),
        rivals: &[Vec<(usize, f64)>],
    ) -> Option<Vec<f64>> {
        self.model?.likelihood_ratios(
            self.expanded(lead),
            fitted,
            rivals.iter().map(|it| self.expanded(it)),
        )
    }
}

pub fn search(task: &SearchLocus, inputs: &Inputs) -> Result<(Choice, Option<Tally>), TaskError> {
    let mut locus = Locus::new(GenotypeEvidence::new(inputs, &task.stretch)?, &task.start);
    let choice = locus.search(task.scoring, task.seed);
    let tally = task.prior.map(|prior| locus.tally(&choice.leads.variants, prior, task.seed));
    Ok((choice, tally))
}

pub fn sample(
    SampleLocus { stretch, start, sampling, seed }: &SampleLocus,
    inputs: &Inputs,
) -> Result<(Posterior, Vec<SignalEvidence>), TaskError> {
    let evidence = GenotypeEvidence::new(inputs, stretch)?;
    let posterior = Locus::new(evidence.clone(), start).posterior(&start.leads, *sampling, *seed);
    let signals = evidence.weigh(start, &posterior.leads.variants, &sampling.prior);
    Ok((posterior, signals))
}
