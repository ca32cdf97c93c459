//! A cohort among some of its people.

use std::collections::BTreeMap;

use fineloci_tables::Levels;
use fineloci_tasks::Progress;

use super::{Cohort, FileSet, InputError, Phenotype, design::Design};

/// The items at these places.
pub fn select<T: Clone>(items: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| items[place].clone()).collect()
}

impl Cohort {
    /// The people at these places alone.
    pub fn among(
        &self,
        people: &[usize],
        memory: u64,
        progress: &dyn Progress,
    ) -> Result<Self, InputError> {
        let files =
            |it: &FileSet| FileSet { sample_rows: select(&it.sample_rows, people), ..it.clone() };
        let matrices =
            self.kinship_matrices.iter().map(|(name, it)| (name.clone(), it.among(people)));
        let phenotype = self.phenotype.as_ref().map(|it| it.among(people, memory, progress));
        Ok(Self {
            samples: select(&self.samples, people),
            genotypes: files(&self.genotypes),
            wanted: self.wanted.clone(),
            priors: self.priors.clone(),
            weights: self.weights.clone(),
            kinship_genotypes: self.kinship_genotypes.as_ref().map(files),
            kinship_matrices: matrices.collect(),
            phenotype: phenotype.transpose()?,
            dropped_samples: Vec::new(),
            watch: self.watch.clone(),
        })
    }
}

impl Phenotype {
    /// Covariates and groups that tell these people nothing are dropped.
    fn among(
        &self,
        people: &[usize],
        memory: u64,
        progress: &dyn Progress,
    ) -> Result<Self, InputError> {
        let values = select(&self.values, people);
        let mut design = Design::new(&values, self.family, memory);
        for (name, column) in &self.covariates {
            design.add_numbers(name, select(column, people))?;
        }
        let mut groups = Vec::new();
        for (name, levels) in &self.groups {
            let mut renumbered = BTreeMap::new();
            let code = |&person: &usize| {
                let next = renumbered.len() as u32;
                *renumbered.entry(levels[person]).or_insert(next)
            };
            let codes = people.iter().map(code).collect();
            groups.extend(design.group(name, Levels { names: vec![""; renumbered.len()], codes }));
        }
        let (covariates, dropped_covariates) = design.finish(progress);
        let (name, offset) = (self.name.clone(), select(&self.offset, people));
        Ok(Self {
            name,
            family: self.family,
            values,
            offset,
            covariates,
            groups,
            dropped_covariates,
            molecular: Vec::new(),
        })
    }
}
