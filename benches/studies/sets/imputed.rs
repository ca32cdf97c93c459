//! Genotypes like imputed ones: dense, with many exact copies, and with errors if asked.

use std::{
    fs,
    path::{Path, PathBuf},
};

use rand::{RngExt, SeedableRng};
use rand_distr::{Geometric, Poisson};

use super::traits::{Random, open};
use crate::{
    common::{IMPUTED_GENOME, IMPUTED_VARIANTS, Result, cache::cached},
    designs::Source,
    lab::Lab,
};

const PEOPLE: usize = 8_000;
/// The variants that `simulate` makes; the rest are copies of them.
const DISTINCT: usize = 60_000;
/// Two in five people are in a family of four.
const FAMILIES: usize = 800;
/// The share of calls that are in a stretch of another person's, and such a stretch's mean length in variants.
const MISCOPIED: f64 = 0.04;
const STRETCH: f64 = 200.;
/// The greatest share of a variant's calls that are another person's at that variant alone.
const MOST_STRAY: f64 = 0.005;
/// The bytes before a `.bed`'s first variant.
const HEADER: usize = 3;

/// Most real variants have an exact copy, from a mutation on the same branch. Few of `simulate`'s do, so each is
/// repeated a geometric number of times, on the way to the next.
pub fn cohort(lab: &Lab, has_relatives: bool) -> Result<PathBuf> {
    let (name, families) =
        if has_relatives { ("biobank-relatives", FAMILIES) } else { ("biobank", 0) };
    let arguments =
        format!("--samples {PEOPLE} --variants {DISTINCT} {IMPUTED_GENOME} --families {families}");
    let distinct = lab.simulate(
        Source::Coalescent,
        &format!("{arguments} --causal 0"),
        &lab.cache.join("cohorts").join(name),
    )?;
    derived(&distinct, "copied", |bed, bim| {
        let (variants, mut random) = (open(&distinct)?.variants, Random::seed_from_u64(1));
        let repeats = Geometric::new(DISTINCT as f64 / IMPUTED_VARIANTS as f64)?;
        let rows = bed.split_off(HEADER);
        bim.clear();
        for (index, row) in rows.chunks(PEOPLE / 4).enumerate() {
            let [here, next] = [index, (index + 1) % DISTINCT].map(|row| variants.get(row));
            let (gap, copies) =
                (next.position.saturating_sub(here.position), 1 + random.sample(repeats) as u32);
            for copy in 0..copies {
                bed.extend(row);
                let (chromosome, position) =
                    (here.chromosome.name(), here.position + copy * gap / copies);
                *bim += &format!(
                    "{chromosome}\t{}_{copy}\t0\t{position}\t{}\t{}\n",
                    here.id, here.effect_allele, here.other_allele
                );
            }
        }
        Ok(())
    })
}

/// Imputation errs mostly by copying a stretch of the wrong haplotype, which keeps LD, and a little at single variants.
pub fn with_errors(bfile: &Path) -> Result<PathBuf> {
    derived(bfile, "errors", |bed, _| {
        let mut random = Random::seed_from_u64(2);
        let starts = Poisson::new(MISCOPIED * PEOPLE as f64 / STRETCH)?;
        let lengths = Geometric::new(1. / STRETCH)?;
        // A person, whose calls they get, and the last variant at which they do.
        let mut wrong = Vec::new();
        for (variant, row) in (0..).zip(bed[HEADER..].chunks_mut(PEOPLE / 4)) {
            let stretches = random.sample(starts) as usize;
            let strays = (random.random_range(0.0..MOST_STRAY) * PEOPLE as f64) as usize;
            for error in 0..stretches + strays {
                let last = variant + if error < stretches { random.sample(lengths) } else { 0 };
                wrong.push((random.random_range(0..PEOPLE), random.random_range(0..PEOPLE), last));
            }
            let calls = row.to_vec();
            for &(person, donor, _) in &wrong {
                let (call, shift) = (calls[donor / 4] >> (donor % 4 * 2) & 3, person % 4 * 2);
                row[person / 4] = row[person / 4] & !(3 << shift) | call << shift;
            }
            wrong.retain(|&(_, _, last)| last > variant);
        }
        Ok(())
    })
}

/// The same people with a changed `.bed` and `.bim`. They are kept inside the source's folder, and so go when it does.
fn derived(
    source: &Path,
    name: &str,
    change: impl FnOnce(&mut Vec<u8>, &mut String) -> Result<()>,
) -> Result<PathBuf> {
    let folder = source.with_file_name(name);
    let bfile = folder.join("cohort");
    cached(&folder, name, || {
        let mut bed = fs::read(source.with_extension("bed"))?;
        let mut bim = fs::read_to_string(source.with_extension("bim"))?;
        change(&mut bed, &mut bim)?;
        fs::write(bfile.with_extension("bed"), bed)?;
        fs::write(bfile.with_extension("bim"), bim)?;
        fs::copy(source.with_extension("fam"), bfile.with_extension("fam"))?;
        Ok(())
    })?;
    Ok(bfile)
}
