//! Which variants may be tested.

use fineloci_tables::{Genome, TextFile, Variants, some_of};

use super::{InputError, Inputs, unite};
use crate::Progress;

/// For each variant, whether `--chr`, `--extract`, `--exclude` and `--range` let it be tested.
pub(super) fn wanted(
    inputs: &Inputs,
    variants: &Variants,
    progress: &dyn Progress,
) -> Result<Vec<bool>, InputError> {
    let bim = inputs.genotypes.name();
    let mut wanted = vec![true; variants.len()];
    let mut narrow = |flag, passes: Vec<bool>, contents: &dyn Fn() -> String| {
        wanted.iter_mut().zip(passes).for_each(|(wanted, passes)| *wanted &= passes);
        let left = wanted.iter().filter(|&&it| it).count();
        if left == 0 {
            return Err(InputError::NoVariants { flag, bim: bim.to_owned(), contents: contents() });
        }
        progress.note(&format!("{flag} leaves {left} of {} variants to test", wanted.len()));
        Ok(())
    };
    let in_any = |lists: &[TextFile]| {
        let mut in_any = vec![false; variants.len()];
        for list in lists {
            let listed = variants.listed_in(list)?;
            if !listed.contains(&true) {
                progress.warn(&format!("{} lists no variant of {}", list.name, bim.display()));
            }
            unite(&mut in_any, listed);
        }
        Ok::<_, InputError>(in_any)
    };
    let chromosomes = || {
        let names = variants.chromosomes().iter().map(|it| it.name());
        format!("its chromosomes are {}", some_of(names, 30))
    };
    let ids = || {
        format!("its IDs are {}", some_of((0..variants.len()).map(|row| variants.get(row).id), 3))
    };

    if !inputs.chromosomes.is_empty() {
        let mut on_any = vec![false; variants.len()];
        for name in &inputs.chromosomes {
            let on_this: Vec<_> = variants.on_chromosomes(name).collect();
            if !on_this.contains(&true) {
                progress.warn(&format!("{} has no variant on chromosome {name}", bim.display()));
            }
            unite(&mut on_any, on_this);
        }
        narrow("--chr", on_any, &chromosomes)?;
    }
    if !inputs.extract.is_empty() {
        narrow("--extract", in_any(&inputs.extract)?, &ids)?;
    }
    if !inputs.exclude.is_empty() {
        narrow(
            "--exclude",
            in_any(&inputs.exclude)?.into_iter().map(|listed| !listed).collect(),
            &ids,
        )?;
    }
    if !inputs.regions.is_empty() {
        let mut in_any = vec![false; variants.len()];
        inputs.regions.iter().for_each(|region| unite(&mut in_any, region.holds(variants)));
        narrow("--range", in_any, &chromosomes)?;
    }
    Ok(wanted)
}

/// Says what was assumed about the chromosomes, and which IDs are not the file's own.
pub(super) fn report(variants: &Variants, autosomes: Option<u32>, progress: &dyn Progress) {
    let others = variants.chromosomes().iter().filter(|it| !it.is_autosome());
    let others = some_of(others.map(|it| it.name()), 6);
    if variants.genome() == Genome::Unknown {
        progress.warn(
            "the chromosome numbers are not human, so each is taken as an autosome; \
             if some are X, Y or MT, give the number of autosomes with --chr-set",
        );
    } else if !others.is_empty() && autosomes.is_none() {
        progress.note(&format!(
            "Not autosomes, so left out of the kinship: chromosome {others} \
             (23 to 26 are X, Y, XY and MT, unless --chr-set says otherwise)"
        ));
    }
    if variants.renamed() > 0 {
        progress.note(&format!(
            "{} variants with a missing or repeated ID are named chr:pos:ref:alt",
            variants.renamed()
        ));
    }
}
