//! Polygenic traits on a sixtieth of a biobank.

use fineloci_simulate::Fileset;
use rand::seq::IndexedRandom;

use super::{
    designs::{Architecture, Biobank, Hazard},
    imputed,
    traits::{Random, Trait, Truth, common_rows, normal, open},
};
use crate::{
    common::Result,
    lab::{Lab, Replicate},
    truth::correlations,
};

/// A left-out variant's proxies are sought within this many bases.
const REACH: u32 = 500_000;
/// A close proxy has this share of the r² of the best one that remains, and at least [`LEAST_R2`].
const SHARE_OF_BEST: f64 = 0.8;
const LEAST_R2: f64 = 0.25;
/// One call in 8,000 takes r² below this.
const COPY_R2: f64 = 1. - 1e-6;

impl Biobank {
    pub fn replicate(self, lab: &Lab, name: &str, number: usize) -> Result<(Replicate, Truth)> {
        let bfile = imputed::cohort(lab, self.hazard == Some(Hazard::Relatives))?;
        let seen = match self.hazard {
            Some(Hazard::ImputationError) => imputed::with_errors(&bfile)?,
            _ => bfile.clone(),
        };
        lab.drawn((name, number), seen, &format!("{self:?}"), |random| {
            let files = open(&bfile)?;
            let mut drawn = self.architecture.draw(&files, random)?;
            if self.hazard == Some(Hazard::LeftOut) {
                leave_out_a_third(&files, &mut drawn)?;
            }
            Ok(drawn)
        })
    }
}

impl Architecture {
    fn draw(self, files: &Fileset, random: &mut Random) -> Result<Trait> {
        let effect = |_| {
            let (variance, _) = self.mixture.choose_weighted(random, |(_, share)| *share)?;
            Ok(variance.sqrt() * normal(random))
        };
        let effects = (0..self.causal).map(effect).collect::<Result<Vec<_>>>()?;
        let mut drawn = Trait::genetic(files, &effects, random)?;
        drawn.values *= self.heritability.sqrt() / drawn.values.std(0.);
        drawn.add_noise(1. - self.heritability, random);
        if let Some(prevalence) = self.prevalence {
            let controls = ((1. - prevalence) * drawn.values.len() as f64).round() as usize;
            let threshold =
                *drawn.values.to_vec().select_nth_unstable_by(controls, f64::total_cmp).1;
            drawn.values.mapv_inplace(|liability| f64::from(liability >= threshold));
        }
        Ok(drawn)
    }
}

/// A variant's exact copies go with it, or else the analysis would lose nothing.
fn leave_out_a_third(files: &Fileset, drawn: &mut Trait) -> Result<()> {
    let (common, variant) = (common_rows(files)?, |row: u32| files.variants.get(row as usize));
    for &causal in drawn.causal.iter().step_by(3) {
        let is_near = |&row: &u32| {
            let [a, b] = [row, causal].map(variant);
            a.chromosome == b.chromosome && a.position.abs_diff(b.position) <= REACH
        };
        let near: Vec<_> = common.iter().copied().filter(is_near).collect();
        let r2 = correlations(files, &near, &[causal])?.pow2();
        let (copies, others): (Vec<_>, Vec<_>) =
            near.into_iter().zip(r2).partition(|(_, r2)| *r2 > COPY_R2);
        let least = others.iter().map(|(_, r2)| SHARE_OF_BEST * r2).fold(LEAST_R2, f64::max);
        drawn.left_out.extend(copies.iter().map(|(row, _)| row));
        drawn.proxies.extend(others.iter().filter(|(_, r2)| *r2 >= least).map(|(row, _)| row));
    }
    Ok(())
}
