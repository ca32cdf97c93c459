//! Leaves one chromosome out of the kinship, so that the kinship absorbs none of its signal.
//! The kappas are estimated again for each.

use std::ops::Range;

use fineloci_stats::glmm::Fit;
use fineloci_tables::Chromosome;
use fineloci_tasks::{FileRow, Phase};
use serde::{Serialize, de::DeserializeOwned};

use super::{Audit, NullModel, audit::FIRST_RANK, mixed_model};
use crate::{Refusal, Result, Solver, kinship::KinshipVariants};

/// Scaffolds are left out together until they hold this share of the kinship's variants.
const MIN_SHARE: f64 = 0.005;

/// Neighbouring chromosomes that are tested under one kinship.
struct Part {
    name: String,
    /// Places among the variants tested.
    tested: Range<usize>,
    /// Places among the kinship's variants. Empty for chromosomes that have none.
    left_out: Range<usize>,
}

impl NullModel<'_> {
    /// Gives `visit` each chromosome's name, null model and fit in turn. Returns its answers, and the worst audit.
    pub fn each_left_out<T: Serialize + DeserializeOwned>(
        &self,
        whole_fit: &Fit,
        visit: impl Fn(&str, &NullModel, &Fit) -> Result<T>,
    ) -> Result<(Vec<T>, Option<Audit>)> {
        let (mut answers, mut rank, mut worst) = (Vec::new(), FIRST_RANK, None::<Audit>);
        for part in self.parts()? {
            self.work.set_scope(Some(&format!("chromosome {}", part.name)));
            let (answer, audit) = self.work.step("scan", || {
                let (null, fit) = self.left_out(&part, whole_fit, rank)?;
                Ok((visit(&part.name, &null, &fit)?, null.audit))
            })?;
            rank = audit.map_or(rank, |audit| audit.rank);
            worst = worst.into_iter().chain(audit).max_by(|a, b| a.spread.total_cmp(&b.spread));
            answers.push(answer);
        }
        self.work.set_scope(None);
        Ok((answers, worst.inspect(|audit| audit.note(self.work))))
    }

    fn left_out(&self, part: &Part, whole_fit: &Fit, rank: usize) -> Result<(Self, Fit)> {
        let kinship = self.kinship.without(self.work, self.solver, part.left_out.clone())?;
        let mut null = Self {
            genome: self.genome.part(part.tested.clone()),
            model: mixed_model(&kinship, &self.phenotype),
            kinship,
            phenotype: self.phenotype.clone(),
            covariates: self.covariates.clone(),
            checks: self.checks.clone(),
            keys: self.keys.clone(),
            ..*self
        };
        if self.solver == Solver::Exact {
            self.work.begin(Phase::Fit, "fitting the null model");
            return null.fit(Some(whole_fit)).map(|fit| (null, fit));
        }
        let (fit, audit) = null.raise_rank(rank, Some(whole_fit))?;
        Ok((Self { audit: Some(audit), ..null }, fit))
    }

    fn parts(&self) -> Result<Vec<Part>, Refusal> {
        let KinshipVariants { files, rows, .. } = &self.kinship.variants;
        let chromosome = |row: FileRow| files.variant(row).chromosome;
        let mut groups: Vec<Range<usize>> = Vec::new();
        for run in rows.chunk_by(|&a, &b| chromosome(a) == chromosome(b)) {
            let is_small = |length: usize| (length as f64) < MIN_SHARE * rows.len() as f64;
            match groups.last_mut() {
                Some(last) if is_small(last.len()) && is_small(run.len()) => last.end += run.len(),
                last => {
                    let start = last.map_or(0, |last| last.end);
                    groups.push(start..start + run.len());
                }
            }
        }
        let group_of = |own: &Chromosome| {
            let first = rows.partition_point(|&row| chromosome(row) < own);
            let has_any = rows.get(first).is_some_and(|&row| chromosome(row) == own);
            if has_any {
                groups[groups.partition_point(|group| group.end <= first)].clone()
            } else {
                0..0
            }
        };
        let tested: Vec<_> =
            self.genome.chromosomes().map(|(own, run)| (own.name(), run, group_of(own))).collect();
        let part = |together: &[(&str, Range<usize>, Range<usize>)]| {
            let ((first, run, left_out), last) = (&together[0], &together[together.len() - 1]);
            if left_out.len() == rows.len() {
                return Err(Refusal::OneChromosome);
            }
            let name = if together.len() == 1 {
                first.to_string()
            } else {
                format!("{first} to {}", last.0)
            };
            Ok(Part { name, tested: run.start..last.1.end, left_out: left_out.clone() })
        };
        tested.chunk_by(|a, b| a.2 == b.2).map(part).collect()
    }
}
