//! Traits on single regions of real genotypes: chromosome 22 of the 358 people in QTLtools' example.

use std::path::{Path, PathBuf};

use rand::RngExt;

use super::traits::{Trait, Truth, open};
use crate::{
    common::{Result, cache::cached},
    lab::{Lab, Replicate},
};

/// Of equal numbers of variants, which makes them about 1 Mb long.
const REGIONS: usize = 40;
pub const VCF: &str = "genotypes.chr22.vcf.gz";

pub fn replicate(
    lab: &Lab,
    archive: &Path,
    name: &str,
    number: usize,
) -> Result<(Replicate, Truth)> {
    let bfile = region(lab, archive, number)?;
    lab.drawn((name, number), bfile.clone(), "1 to 3 variants of 5% to 20%", |random| {
        let causal = random.random_range(1..=3);
        let effect =
            |_| random.random_range(0.05..0.2f64).sqrt() * if random.random() { 1. } else { -1. };
        let effects: Vec<_> = (0..causal).map(effect).collect();
        let mut drawn = Trait::genetic(&open(&bfile)?, &effects, random)?;
        drawn.add_noise(1. - effects.iter().map(|effect| effect * effect).sum::<f64>(), random);
        Ok(drawn)
    })
}

/// The regions take turns.
pub fn region(lab: &Lab, archive: &Path, number: usize) -> Result<PathBuf> {
    Ok(example(lab, archive)?.join(format!("region-{}", (number - 1) % REGIONS)))
}

/// A folder with the example's files, its genotypes as `whole`, and the regions.
pub fn example(lab: &Lab, archive: &Path) -> Result<PathBuf> {
    let folder = lab.cache.join("cohorts/regions");
    let bfile = |index| folder.join(format!("region-{index}"));
    cached(&folder, &format!("{REGIONS} regions"), || {
        if !archive.exists() {
            return Err(
                format!("{} is missing; install qtltools-example", archive.display()).into()
            );
        }
        lab.execute("tar", "", &[("-xf", archive), ("-C", &folder)])?;
        let whole = folder.join("whole");
        lab.execute(
            "plink2",
            "--maf 0.05 --make-bed",
            &[("--vcf", &folder.join(VCF)), ("--out", &whole)],
        )?;
        let variants = open(&whole)?.variants;
        for index in 0..REGIONS {
            let [start, end] = [index, index + 1].map(|edge| edge * variants.len() / REGIONS);
            let arguments = format!(
                "--from {} --to {} --make-bed",
                variants.get(start).id,
                variants.get(end - 1).id
            );
            lab.execute("plink2", &arguments, &[("--bfile", &whole), ("--out", &bfile(index))])?;
        }
        Ok(())
    })?;
    Ok(folder)
}
