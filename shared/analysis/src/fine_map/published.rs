//! The paper's search: one locus that holds the leads and a screen's candidates, under a fit that has
//! those candidates that are in loose LD.

use fineloci_finemap::{VariantIndex, loci::Extent};
use fineloci_stats::Policy;
use fineloci_tasks::{OwnKinship, SearchLocus};

use super::{
    Iteration,
    fit::Model,
    select::{Searched, Selection},
    tasks::LocusTasks,
};
use crate::{Result, null_model::Baseline};

/// `candidates` are strongest first.
pub fn search(
    selection: &Selection,
    model: &Model,
    candidates: &[VariantIndex],
    earlier: &[Iteration],
) -> Result<Searched> {
    let &Selection { null, scoring, ref odds } = selection;
    let leads = &model.leads;
    let mut candidates: Vec<_> =
        candidates.iter().copied().filter(|it| !leads.contains(it)).collect();
    candidates.truncate(scoring.pool + Policy::POOL_PER_LEAD * leads.len());
    let mut pool = [&leads[..], &candidates].concat();
    pool.sort_unstable();
    let extent = Extent(pool.iter().map(|it| it.0..it.0 + 1).collect());
    let mut searched =
        Searched { extent, choice: Default::default(), tally: None, has_changed: false };
    searched.choice.leads.variants =
        searched.extent.find(leads).into_iter().map(|it| it.0).collect();
    if candidates.is_empty() {
        return Ok(searched);
    }

    let pairs =
        null.genome.pairs_in_ld(null.work, &candidates, candidates.len(), Policy::LOOSE_R2)?;
    let loose = loosely_correlated(candidates.len(), pairs).map(|it| candidates[it]);
    let fitted = leads.iter().copied().chain(loose).take(scoring.max_variants.max(leads.len()));
    let full = Model::dense(null, fitted.collect(), &model.fit)?;
    let baseline = Baseline::calibrated(null, &full.fit, null.covariates.design.view())?;
    let tasks = LocusTasks::new(baseline, &full, odds, OwnKinship::Kept)?;
    let task = |extent: &Extent| {
        let (stretch, start, seed) = tasks.of(extent, leads, &pool);
        SearchLocus { stretch, start, scoring, prior: None, seed }
    };
    let found = Searched {
        choice: tasks
            .run("selecting a model", std::slice::from_ref(&searched.extent), task)?
            .remove(0)
            .0,
        has_changed: true,
        ..searched.clone()
    };
    searched.choice.searched = found.choice.searched;
    let chosen = found.leads();
    Ok(if chosen == *leads || is_a_step_back(&chosen, found.choice.gain, earlier) {
        searched
    } else {
        found
    })
}

/// Each variant in turn, if it is in no pair with one that was taken.
fn loosely_correlated(variants: usize, mut pairs: Vec<[usize; 2]>) -> impl Iterator<Item = usize> {
    let mut is_taken = vec![true; variants];
    pairs.sort_unstable();
    pairs.into_iter().for_each(|[first, later]| is_taken[later] &= !is_taken[first]);
    (0..variants).filter(move |&it| is_taken[it])
}

/// Two near-tied models can each look better under the other's fit. Their true difference lies between
/// the two estimates, so the search goes back only if that gains more than leaving did.
fn is_a_step_back(model: &[VariantIndex], gain: f64, earlier: &[Iteration]) -> bool {
    let was_chosen = earlier.iter().rposition(|it| it.model == model);
    let left = was_chosen.map(|index| index + 1).or(model.is_empty().then_some(0));
    left.is_some_and(|left| gain <= earlier[left..].iter().map(|it| it.gain).sum())
}

#[cfg(test)]
mod tests {
    use fineloci_stats::empirical_bayes::Mixture;

    use super::*;

    #[test]
    fn of_two_models_that_prefer_each_other_the_one_preferred_more_holds() {
        let model = |variants: &[usize]| Vec::from_iter(variants.iter().copied().map(VariantIndex));
        let path =
            [(&[1][..], 9.0), (&[1, 2], 0.5), (&[1], 0.8)].map(|(variants, gain)| Iteration {
                mixture: Mixture::fit(&[], 1),
                screen: Default::default(),
                searched: 0,
                model: model(variants),
                gain,
            });
        assert!(is_a_step_back(&model(&[1]), 0.2, &path[..2]));
        assert!(!is_a_step_back(&model(&[1]), 0.8, &path[..2]));
        assert!(!is_a_step_back(&model(&[3]), 0.1, &path[..2]));
        assert!(is_a_step_back(&[], 3.0, &path[..2]));
        assert!(is_a_step_back(&model(&[1, 2]), 0.5, &path));
    }

    #[test]
    fn a_candidate_is_not_kept_out_by_one_that_is_out_itself() {
        assert!(loosely_correlated(4, vec![[1, 2], [0, 1]]).eq([0, 2, 3]));
    }
}
