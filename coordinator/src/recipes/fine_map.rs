//! GINA-X: fit a baseline, screen the genome against it, select a model, and repeat until it holds.

use std::collections::{BTreeMap, BTreeSet};

use fineloci_stats::{empirical_bayes::Mixture, glmm::Fit, search::Scoring};
use fineloci_tasks::{Broadcast, Phase, Weights};
use serde::{Deserialize, Serialize};

use super::{
    pool, safeguards,
    screen::{Scan, overstatement},
    select::{Choice, Selector},
};
use crate::{
    Error, Refusal,
    report::Skyline,
    request::Selection,
    study::{Baseline, SolvedLeads, Study},
};

const MOST_ITERATIONS: usize = 20;
/// The odds of entering the model at which a variant, or a pair, joins the pool.
pub const POOL_ODDS: f64 = 0.01;

#[derive(Clone, Serialize, Deserialize)]
pub struct Iteration {
    pub mixture: Mixture,
    pub screen: Skyline,
    pub choice: Choice,
}

/// The state after an iteration.
#[derive(Clone, Serialize, Deserialize)]
struct State {
    /// Of the baseline that the iteration began with.
    fit: Fit,
    /// Every variant that has been a candidate.
    pool: BTreeSet<usize>,
    last: Iteration,
    /// Kept if the model held, since its signals need the same solves.
    solved: Option<SolvedLeads>,
}

pub struct Outcome {
    pub iterations: Vec<Iteration>,
    pub model: Vec<usize>,
    pub fit: Fit,
    /// Whether the model held before the iterations ran out.
    pub settled: bool,
    pub solved: Option<SolvedLeads>,
}

pub fn run(study: &Study, null: &Fit, first: &Scan) -> Result<Outcome, Error> {
    let scoring = first.scoring(study);
    let (mut model, mut fit, mut pool) = (Vec::new(), null.clone(), BTreeSet::new());
    let mut iterations: Vec<Iteration> = Vec::new();
    let (mut settled, mut solved) = (false, None);
    for number in 1..=MOST_ITERATIONS {
        study.work.set_iteration(Some(number));
        let state = study.work.step(&format!("iteration {number}"), || {
            if number == 1 {
                return select(
                    &Baseline::new(study, null, &[])?,
                    first,
                    scoring,
                    pool.clone(),
                    &[],
                );
            }
            study.work.begin(Phase::Fit, "fitting the baseline");
            let fit = study.fit(&model, Some(&fit))?;
            let baseline = Baseline::new(study, &fit, &model)?;
            select(&baseline, &Scan::new(&baseline)?, scoring, pool.clone(), &iterations)
        })?;
        let best = state.last.choice.model.clone();
        study.work.context.progress.note(&format!(
            "iteration {number}: {} of {} candidates chosen",
            best.len(),
            state.last.choice.searched.len()
        ));
        if best.len() >= scoring.most_variants.max(1) {
            return Err(Refusal::TooManySignals(best.len()).into());
        }
        (fit, pool, solved) = (state.fit, state.pool, state.solved);
        iterations.push(state.last);
        settled = best == model;
        model = best;
        if settled {
            break;
        }
    }
    study.work.set_iteration(None);
    if !settled {
        study.work.begin(Phase::Fit, "fitting the final model");
        fit = study.fit(&model, Some(&fit))?;
    }
    Ok(Outcome { iterations, model, fit, settled, solved })
}

fn select(
    baseline: &Baseline,
    scan: &Scan,
    scoring: Scoring,
    mut pool: BTreeSet<usize>,
    earlier: &[Iteration],
) -> Result<State, Error> {
    baseline.study.work.begin(Phase::Refine, "selecting a model");
    let found = scan.mixture.candidates(&scan.z, baseline.study.method.fdr);
    let mut solved = None;
    let choice = match baseline.study.method.selection {
        Selection::Calibrated => calibrated(
            baseline,
            solved.insert(baseline.solve_leads()?),
            scan,
            scoring,
            found,
            &mut pool,
            earlier,
        )?,
        Selection::Published => without_cycling(published(baseline, scoring, found)?, earlier),
    };
    let screen = Skyline::of_screen(&baseline.study.genome, &scan.z, scan.mixture);
    Ok(State {
        fit: baseline.fit.clone(),
        pool,
        solved: solved.filter(|_| choice.model == baseline.leads),
        last: Iteration { mixture: scan.mixture, screen, choice },
    })
}

/// Two near-tied models can each look better under the other's fit. Their true difference lies
/// between the two estimates, so the search goes back only if that gains more than leaving did.
fn without_cycling(choice: Choice, earlier: &[Iteration]) -> Choice {
    let Some(last) = earlier.last() else { return choice };
    let was_chosen = earlier.iter().rposition(|iteration| iteration.choice.model == choice.model);
    let Some(left) = was_chosen.map(|index| index + 1).or(choice.model.is_empty().then_some(0))
    else {
        return choice;
    };
    let gained_since: f64 = earlier[left..].iter().map(|iteration| iteration.choice.gain).sum();
    if choice.gain > gained_since {
        choice
    } else {
        Choice { model: last.choice.model.clone(), gain: 0.0, ..choice }
    }
}

/// Searches all pools so far under the baseline's own fit, with the safeguards.
fn calibrated(
    baseline: &Baseline,
    solved: &SolvedLeads,
    scan: &Scan,
    scoring: Scoring,
    found: Vec<usize>,
    pool: &mut BTreeSet<usize>,
    earlier: &[Iteration],
) -> Result<Choice, Error> {
    let needed = scoring.sizes.chi_square_for(scoring.effect, baseline.leads.len(), 1, POOL_ODDS);
    pool.extend(
        found
            .into_iter()
            .chain((0..scan.z.len()).filter(|&variant| scan.z[variant] * scan.z[variant] > needed)),
    );

    let selector = Selector::new(baseline, solved, scoring);
    let mut handicaps = BTreeMap::new();
    for refit in safeguards::large_effects(baseline, &solved.leads)? {
        handicaps.insert(baseline.leads[refit.place], -refit.shortfall);
    }
    let search = |pool: &BTreeSet<usize>, favoured: &[usize], handicaps: &BTreeMap<usize, f64>| {
        let own = |variant: usize| overstatement(scan.statistics[variant], scan.z[variant]);
        let handicap = |variant| handicaps.get(&variant).copied().unwrap_or_else(|| own(variant));
        selector.best_model(pool, favoured, handicap).map(|choice| without_cycling(choice, earlier))
    };
    let choice = search(pool, &[], &handicaps)?;
    if choice.model != baseline.leads {
        return Ok(choice);
    }

    let pairs = safeguards::masked_pairs(baseline, scan, scoring)?;
    if pairs.is_empty() {
        return Ok(choice);
    }
    for &([_, second], taken_off) in &pairs {
        let handicap = handicaps
            .entry(second)
            .or_insert(overstatement(scan.statistics[second], scan.z[second]));
        *handicap = handicap.max(taken_off);
    }
    let paired: Vec<_> = pairs.iter().flat_map(|(pair, _)| *pair).collect();
    pool.extend(&paired);
    search(pool, &paired, &handicaps)
}

/// Searches the model and this screen's candidates, under a fit that holds the loosely linked ones.
fn published(baseline: &Baseline, scoring: Scoring, found: Vec<usize>) -> Result<Choice, Error> {
    const LOOSE: f64 = 0.1;
    let study = baseline.study;
    if found.is_empty() {
        let searched = baseline.leads.iter().map(|&lead| (lead, 1.0)).collect();
        return Ok(Choice { model: baseline.leads.to_vec(), gain: 0.0, searched });
    }
    let strongest = &found[..found.len().min(pool::capacity(baseline.leads.len()))];
    let gram =
        study.gram(strongest, &Broadcast::new(Weights(vec![1.0; study.genome.samples()])))?;
    let mut kept: Vec<usize> = Vec::new();
    for a in 0..strongest.len() {
        let is_loose =
            kept.iter().all(|&b| gram[(a, b)] * gram[(a, b)] < LOOSE * gram[(a, a)] * gram[(b, b)]);
        if is_loose && baseline.leads.len() + kept.len() < scoring.most_variants {
            kept.push(a);
        }
    }
    let full: Vec<_> = baseline
        .leads
        .iter()
        .copied()
        .chain(kept.into_iter().map(|place| strongest[place]))
        .collect();
    let refit = study.fit(&full, Some(baseline.fit))?;
    let baseline = Baseline::new(study, &refit, baseline.leads)?;
    Selector::new(&baseline, &baseline.solve_leads()?, scoring).best_model(
        &found.into_iter().collect(),
        &[],
        |_| 0.0,
    )
}

#[cfg(test)]
mod tests {
    use fineloci_stats::prior::Zellner;

    use super::*;

    fn choice(model: &[usize], gain: f64) -> Choice {
        Choice { model: model.to_vec(), gain, searched: Vec::new() }
    }

    #[test]
    fn of_two_models_that_prefer_each_other_the_one_preferred_more_holds() {
        let mixture = Mixture { pi0: 0.9, effect: Zellner { g: 1.0 } };
        let path = |choices: &[Choice]| -> Vec<_> {
            choices
                .iter()
                .map(|choice| Iteration {
                    mixture,
                    screen: Skyline::default(),
                    choice: choice.clone(),
                })
                .collect()
        };
        let (a, b) = (choice(&[1], 9.0), choice(&[1, 2], 0.5));
        let there = path(&[a.clone(), b.clone()]);
        assert_eq!(without_cycling(choice(&[1], 0.2), &there).model, [1, 2]);
        assert_eq!(without_cycling(choice(&[1], 0.8), &there).model, [1]);
        assert_eq!(without_cycling(choice(&[3], 0.1), &there).model, [3]);
        assert_eq!(without_cycling(choice(&[], 3.0), &there).model, [1, 2]);
        let and_back = path(&[a, b.clone(), choice(&[1], 0.8)]);
        assert_eq!(without_cycling(b, &and_back).model, [1]);
    }
}
