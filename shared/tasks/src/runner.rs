//! Runs one task.

use std::sync::{Arc, atomic::AtomicU64};

use crate::{
    Answer, Broadcast, DataRoot, Question, Task, TaskError,
    compute::{self, effects, inputs::Inputs, kinship, ld, locus, molecular, panel, screen},
};

/// Runs tasks, each on the calling thread, and keeps genotypes between them.
pub struct Runner {
    pub root: DataRoot,
    spare_memory: Arc<AtomicU64>,
}

impl Runner {
    /// Up to half of `memory` keeps copies of kinship variants. The rest are read again each time.
    pub fn new(root: DataRoot, memory: u64) -> Self {
        Self { root, spare_memory: Arc::new(AtomicU64::new(memory / 2)) }
    }

    pub fn run(&self, broadcasts: &[Broadcast], task: &Task) -> Result<Answer, TaskError> {
        let inputs = &Inputs { broadcasts, root: &self.root, spare_memory: &self.spare_memory };
        let answer = match task {
            Task::Count(task) => answer(compute::count, task, inputs),
            Task::MissingSums(task) => answer(compute::missing_sums, task, inputs),
            Task::ScorePeople(task) => answer(compute::score, task, inputs),
            Task::Correlations(task) => answer(ld::matrix, task, inputs),
            Task::KinshipStrip(task) => answer(kinship::strip, task, inputs),
            Task::KinshipProduct(task) => answer(kinship::product, task, inputs),
            Task::Project(task) => answer(compute::project, task, inputs),
            Task::ScreenStretches(task) => answer(screen::stretches, task, inputs),
            Task::Screen(task) => answer(screen::statistics, task, inputs),
            Task::Saddlepoint(task) => answer(screen::saddlepoint, task, inputs),
            Task::FirthFit(task) => answer(screen::refit, task, inputs),
            Task::MaskedPairs(task) => answer(ld::masked_pairs, task, inputs),
            Task::PairsInLd(task) => answer(ld::pairs, task, inputs),
            Task::FindAnchors(task) => answer(ld::anchors, task, inputs),
            Task::ImputingProxies(task) => {
                answer(|task, inputs| inputs.file()?.proxies(task), task, inputs)
            }
            Task::Correlate(task) => answer(effects::correlate, task, inputs),
            Task::Combine(task) => answer(effects::combine, task, inputs),
            Task::TileGram(task) => answer(effects::tile_gram, task, inputs),
            Task::SampleEffects(task) => answer(effects::sample, task, inputs),
            Task::Descend(task) => answer(effects::descend, task, inputs),
            Task::SearchLocus(task) => answer(locus::search, task, inputs),
            Task::SampleLocus(task) => answer(locus::sample, task, inputs),
            Task::SurveyTraits(task) => answer(molecular::survey, task, inputs),
            Task::MapTraits(task) => answer(molecular::map, task, inputs),
            Task::CountAmong(task) => answer(panel::count, task, inputs),
            Task::NeighbourLd(task) => answer(panel::neighbours, task, inputs),
            Task::WindowLd(task) => answer(panel::windows, task, inputs),
        };
        inputs.unless_changed(answer)
    }
}

fn answer<Q: Question>(
    run: fn(&Q, &Inputs) -> Result<Q::Reply, TaskError>,
    task: &Q,
    inputs: &Inputs,
) -> Result<Answer, TaskError> {
    run(task, inputs).map(Q::answer)
}
