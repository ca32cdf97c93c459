//! GINA-X: fit a baseline, screen the genome against it, select a model, and repeat until it holds.

use std::collections::BTreeSet;

use fineloci_stats::{empirical_bayes::Mixture, glmm::Fit, search::Scoring};
use fineloci_tasks::Phase;
use serde::{Deserialize, Serialize};

use super::{rules, screen::Scan, select::Choice};
use crate::{
    Error, Refusal,
    report::Skyline,
    request::Selection,
    study::{Baseline, SolvedLeads, Study},
};

const MOST_ITERATIONS: usize = 20;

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
        Selection::Calibrated => rules::calibrated(
            baseline,
            solved.insert(baseline.solve_leads()?),
            scan,
            scoring,
            found,
            &mut pool,
            earlier,
        )?,
        Selection::Published => rules::published(baseline, scoring, found, earlier)?,
    };
    let screen = Skyline::of_screen(&baseline.study.genome, &scan.z, scan.mixture);
    Ok(State {
        fit: baseline.fit.clone(),
        pool,
        solved: solved.filter(|_| choice.model == baseline.leads),
        last: Iteration { mixture: scan.mixture, screen, choice },
    })
}
