//! One fit of the covariates and all leads.
//!
//! A few leads are expanded into the design. More stay packed, but for those of large effect, which
//! Firth's penalty may have to hold.

use fineloci_finemap::{Leads, VariantIndex};
use fineloci_stats::{
    Policy,
    glmm::{Fit, FitError, PackedDesign},
};
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Result,
    genome::{BLOCK, BlockProducts},
    null_model::NullModel,
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Model {
    pub fit: Fit,
    /// In the genome's order.
    pub leads: Vec<VariantIndex>,
    pub effects: Vec<f64>,
}

/// One locus's leads, and the variants that they are numbered among.
pub type LocusLeads<'a> = (Vec<VariantIndex>, &'a Leads);

struct PackedLeads<'a> {
    products: BlockProducts<'a>,
    /// Each locus's covariance of effects.
    blocks: Vec<Array2<f64>>,
}

/// `beta² var(x)`.
fn variance(null: &NullModel, lead: VariantIndex, effect: f64) -> f64 {
    effect * effect * null.genome.counts[lead].variance()
}

fn failed(error: Error) -> FitError {
    FitError::Operator(Box::new(error))
}

impl PackedDesign for PackedLeads<'_> {
    fn columns(&self) -> usize {
        self.blocks.iter().map(Array2::nrows).sum()
    }

    fn correlate(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>, FitError> {
        self.products.correlate(vectors, 3).map_err(failed)
    }

    fn combine(&self, coefficients: ArrayView2<f64>) -> Result<Array2<f64>, FitError> {
        self.products.combine(coefficients, 3).map_err(failed)
    }

    fn precondition(&self, scores: &Array2<f64>) -> Array2<f64> {
        let (mut steps, mut first) = (scores.clone(), 0);
        for block in &self.blocks {
            let own = s![.., first..first + block.nrows()];
            steps.slice_mut(own).assign(&scores.slice(own).dot(block));
            first += block.nrows();
        }
        steps
    }
}

impl Model {
    /// With no lead.
    pub fn null(fit: &Fit) -> Self {
        Self { fit: fit.clone(), leads: Vec::new(), effects: Vec::new() }
    }

    /// With the leads expanded, however many they are.
    pub fn dense(null: &NullModel, leads: Vec<VariantIndex>, start: &Fit) -> Result<Self> {
        let fit = null.fit_design(null.design(&leads)?.view(), None, Some(start))?;
        Ok(Self::in_order(null, fit, leads))
    }

    pub fn of_loci(null: &NullModel, loci: &[LocusLeads], earlier: &Self) -> Result<Self> {
        let each = loci.iter().flat_map(|(variants, leads)| {
            leads.variants.iter().map(|&it| variants[it]).zip(&leads.effects)
        });
        let explained: f64 = each.map(|(lead, &effect)| variance(null, lead, effect)).sum();
        let start =
            &null.start_without(&earlier.fit, explained - earlier.variances(null).sum::<f64>());
        let room = null.solver.expanded_leads(null.genome.samples());
        let are_few = loci.iter().map(|it| it.1.variants.len()).sum::<usize>() <= room;
        let (mut expanded, mut packed, mut blocks) = (Vec::new(), Vec::new(), Vec::new());
        for (variants, Leads { variants: places, effects, covariance }) in loci {
            let mut own = Vec::new();
            for (lead, &place) in places.iter().enumerate() {
                let is_large = !null.phenotype.family.is_linear()
                    && effects[lead].abs() > Policy::LARGE_EFFECT;
                if are_few || (is_large && expanded.len() < room) {
                    expanded.push(variants[place]);
                } else {
                    packed.push(variants[place]);
                    own.push(lead);
                }
            }
            blocks.extend(
                (!own.is_empty()).then(|| covariance.select(Axis(0), &own).select(Axis(1), &own)),
            );
        }
        if packed.is_empty() {
            return Self::dense(null, expanded, start);
        }
        let rows = null.genome.rows_of(&packed);
        let products = BlockProducts::new(null.work, &null.genome.source, &rows, BLOCK / 2);
        let design = null.design(&expanded)?;
        let fit =
            null.fit_design(design.view(), Some(&PackedLeads { products, blocks }), Some(start))?;
        Ok(Self::in_order(null, fit, [expanded, packed].concat()))
    }

    /// Each lead's `beta² var(x)`, as a share of the trait's variance on the link scale. Unless that scale is
    /// the trait's own, the whole is the sum of its parts: covariates, leads, random effects and the link's.
    pub fn variance_explained(&self, null: &NullModel) -> Vec<f64> {
        let (phenotype, design) = (&null.phenotype, &null.covariates.design);
        let values = ArrayView1::from(&phenotype.values);
        let parts: Vec<_> = self.variances(null).collect();
        let whole = if phenotype.family.is_linear() {
            (&values - &ArrayView1::from(&phenotype.offset)).var(0.0)
        } else {
            ArrayView1::from(&self.fit.coefficients[..design.nrows()]).dot(design).var(0.0)
                + parts.iter().chain(&self.fit.kappa).sum::<f64>()
                + phenotype.family.link_variance(values.sum() / values.len() as f64)
        };
        parts.into_iter().map(|part| part / whole).collect()
    }

    fn variances(&self, null: &NullModel) -> impl Iterator<Item = f64> {
        self.leads.iter().zip(&self.effects).map(|(&lead, &effect)| variance(null, lead, effect))
    }

    fn in_order(null: &NullModel, fit: Fit, leads: Vec<VariantIndex>) -> Self {
        let effects = fit.coefficients[null.covariates.len()..].iter().copied();
        let mut pairs: Vec<_> = leads.into_iter().zip(effects).collect();
        pairs.sort_by_key(|it| it.0);
        let (leads, effects) = pairs.into_iter().unzip();
        Self { fit, leads, effects }
    }
}
