//! `K = Z Z' / m`, where Z holds m autosomal variants, each centred and divided by `sqrt(2 f (1 - f))`.

pub mod given;
mod packed;
mod rounded;
mod shared;
mod stored;
mod variants;
mod windows;

use std::ops::Range;

use fineloci_cohort::Cohort;
use fineloci_stats::glmm::Effect;
use fineloci_tasks::Broadcast;

pub use self::{
    shared::{SharedKinship, TraitKinship, are_enough},
    variants::{KinshipVariants, are_of_one_region},
    windows::Windows,
};
use crate::{Genome, Request, Result, Solver, work::Work};

/// One model's kinship. It never changes once it is made.
pub struct Kinship<'a> {
    pub variants: KinshipVariants,
    pub blocks: Broadcast,
    /// By name: each of the user's matrices, or else the one made from `variants`, if there is any.
    pub effects: Vec<(String, Effect<'a>)>,
    pub is_given: bool,
    /// Its part of the kinship of several traits.
    pub shared: Option<TraitKinship<'a>>,
}

/// Reads the genotypes, and chooses the kinship's variants from them or from their own file.
pub fn read_variants(
    work: &Work,
    request: &Request,
    cohort: &Cohort,
) -> Result<(Genome, KinshipVariants)> {
    read_and_choose(work, request, cohort, |it| {
        KinshipVariants::choose(it, request.method.kinship_variants)
    })
}

fn read_and_choose(
    work: &Work,
    request: &Request,
    cohort: &Cohort,
    choose: impl FnOnce(&Genome) -> KinshipVariants,
) -> Result<(Genome, KinshipVariants)> {
    let genome =
        Genome::read_beside(work.seat, work, &cohort.genotypes, &request.filters, "genotypes")?;
    let read = |files| Genome::read(work, files, &request.filters, "kinship genotypes");
    let separate = cohort.kinship_genotypes.as_ref().map(read);
    let variants = choose(separate.transpose()?.as_ref().unwrap_or(&genome));
    Ok((genome, variants))
}

impl<'a> Kinship<'a> {
    pub fn new(
        work: &'a Work<'a>,
        solver: Solver,
        variants: KinshipVariants,
        mut effects: Vec<(String, Effect<'a>)>,
        shared: Option<TraitKinship<'a>>,
    ) -> Result<Self> {
        let (blocks, is_given) = (variants.blocks(), !effects.is_empty());
        if !is_given && solver != Solver::NoKinship {
            variants.require_some()?;
            let kinship = if let Some(rounded) = rounded::of_trait(work) {
                rounded
            } else if solver == Solver::PackedKinship {
                variants.packed(work, blocks.clone())
            } else {
                let part = shared.as_ref().map_or(Ok(None), |shared| shared.matrix(work))?;
                let own = || {
                    work.step("kinship", || {
                        variants.matrix(work, solver.imputation(variants.files.sample_rows.len()))
                    })
                };
                Effect::Matrix(part.map_or_else(own, Ok)?.into())
            };
            effects.push(("kinship".to_owned(), kinship));
        }
        Ok(Self { variants, blocks, effects, is_given, shared })
    }

    pub fn exists(&self) -> bool {
        !self.effects.is_empty()
    }

    /// The one that axes of ancestry and the loci refer to.
    pub fn main(&self) -> &Effect<'a> {
        &self.effects[0].1
    }

    pub fn variants_used(&self) -> usize {
        if self.is_given || !self.exists() { 0 } else { self.variants.rows.len() }
    }

    /// Without the m_c variants at these places: `K_-c = (m K - m_c K_c) / (m - m_c)`.
    pub fn without(
        &self,
        work: &'a Work<'a>,
        solver: Solver,
        left_out: Range<usize>,
    ) -> Result<Self> {
        let variants = self.variants.filtered(|place, _| !left_out.contains(&place));
        let (blocks, mut effects) = (variants.blocks(), self.effects.clone());
        effects[0].1 = match self.main() {
            whole @ Effect::Matrix(_) if left_out.is_empty() => whole.clone(),
            Effect::Matrix(whole) => {
                let own = self.variants.filtered(|place, _| left_out.contains(&place));
                let mut matrix = own.matrix(work, solver.imputation(whole.nrows()))?;
                let share = left_out.len() as f32 / self.variants.rows.len() as f32;
                matrix.zip_mut_with(whole, |own, &whole| {
                    *own = (whole - share * *own) / (1.0 - share)
                });
                Effect::Matrix(matrix.into())
            }
            _ => variants.packed(work, blocks.clone()),
        };
        Ok(Self { variants, blocks, effects, is_given: self.is_given, shared: None })
    }
}
