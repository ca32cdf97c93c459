//! A trait among some of its people.

use std::collections::BTreeMap;

use fineloci_tables::Levels;

use super::{InputError, Phenotype, design::Design};
use crate::Progress;

/// The items at these places.
pub fn select<T: Clone>(items: &[T], places: &[usize]) -> Vec<T> {
    places.iter().map(|&place| items[place].clone()).collect()
}

impl Phenotype {
    /// Covariates and groups that tell these people nothing are dropped.
    pub fn among(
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
        })
    }
}
