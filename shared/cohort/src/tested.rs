//! Which variants are gone, and which of the others may be tested.

use fineloci_tables::{Chromosome, Karyotype, TextFile, Variants, some_of};
use fineloci_tasks::Progress;

use super::{FileSet, InputError, Inputs, unite};

/// Marks the variants that `--exclude` lists, and those that no list of passed variants does.
pub(super) fn exclude(
    inputs: &Inputs,
    sets: &mut [&mut FileSet],
    progress: &dyn Progress,
) -> Result<(), InputError> {
    for (flag, lists, is_gone) in
        [("--step 1 --extract", &inputs.passed_qc, false), ("--exclude", &inputs.exclude, true)]
    {
        if lists.is_empty() {
            continue;
        }
        let listed = in_any(lists, &Vec::from_iter(sets.iter().map(|it| &**it)), progress)?;
        for (files, listed) in sets.iter_mut().zip(listed) {
            let rows = files.excluded.iter().zip(listed);
            files.excluded = rows.map(|(&before, listed)| before || listed == is_gone).collect();
            let (left, bim) = (files.excluded.iter().filter(|&&it| !it).count(), &files.name);
            if left == 0 {
                let contents = some_ids(&files.variants);
                return Err(InputError::NoVariants { flag, bim: bim.clone(), contents });
            }
            let (total, bim) = (files.variants.len(), bim.display());
            progress.note(&format!("{flag} leaves {left} of the {total} variants of {bim}"));
        }
    }
    Ok(())
}

/// For each variant of each set, whether any of the lists has it.
fn in_any(
    lists: &[TextFile],
    sets: &[&FileSet],
    progress: &dyn Progress,
) -> Result<Vec<Vec<bool>>, InputError> {
    let mut in_any: Vec<_> = sets.iter().map(|files| vec![false; files.variants.len()]).collect();
    for list in lists {
        let mut has_any = false;
        for (files, in_any) in sets.iter().zip(&mut in_any) {
            let listed = files.variants.listed_in(list)?;
            has_any |= listed.contains(&true);
            unite(in_any, listed);
        }
        if !has_any {
            progress.warn(&format!("{} lists no variant of {}", list.name, sets[0].name.display()));
        }
    }
    Ok(in_any)
}

/// The parts of X share a name.
fn some_names<'a>(chromosomes: impl Iterator<Item = &'a Chromosome>, most: usize) -> String {
    let mut names: Vec<_> = chromosomes.map(Chromosome::name).collect();
    names.dedup();
    some_of(names, most)
}

fn some_ids(variants: &Variants) -> String {
    format!("its IDs are {}", some_of((0..variants.len()).map(|row| variants.get(row).id), 3))
}

/// For each variant, whether it is not excluded, and `--chr`, `--extract`, `--range` and `--region` let it be tested.
pub(super) fn wanted(
    inputs: &Inputs,
    files: &FileSet,
    progress: &dyn Progress,
) -> Result<Vec<bool>, InputError> {
    let (bim, variants) = (inputs.genotypes.name(), &*files.variants);
    let mut wanted: Vec<_> = files.excluded.iter().map(|is_gone| !is_gone).collect();
    let mut narrow = |flag, passes: Vec<bool>, contents: &dyn Fn() -> String| {
        wanted.iter_mut().zip(passes).for_each(|(wanted, passes)| *wanted &= passes);
        let left = wanted.iter().filter(|&&it| it).count();
        if left == 0 {
            return Err(InputError::NoVariants { flag, bim: bim.to_owned(), contents: contents() });
        }
        progress.note(&format!("{flag} leaves {left} of {} variants to test", wanted.len()));
        Ok(())
    };
    let chromosomes =
        || format!("its chromosomes are {}", some_names(variants.chromosomes().iter(), 30));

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
        let listed = in_any(&inputs.extract, &[files], progress)?.concat();
        narrow("--extract", listed, &|| some_ids(variants))?;
    }
    if !inputs.regions.is_empty() {
        let mut in_any = vec![false; variants.len()];
        inputs.regions.iter().for_each(|region| unite(&mut in_any, region.holds(variants)));
        narrow("--range", in_any, &chromosomes)?;
    }
    if let Some(region) = &inputs.region {
        narrow("--region", region.holds(variants), &chromosomes)?;
    }
    Ok(wanted)
}

/// Says what was assumed about the chromosomes, and which IDs are not the file's own.
pub(super) fn report(variants: &Variants, autosomes: Option<u32>, progress: &dyn Progress) {
    let others = variants.chromosomes().iter().filter(|it| !it.is_autosome());
    let others = some_names(others, 6);
    if variants.genome() == Karyotype::Unknown {
        progress.warn(
            "the chromosomes are not human, so each number is taken as an autosome; \
             if some are X, Y or MT, give the number of autosomes with --chr-set",
        );
    } else if !others.is_empty() && autosomes.is_none() {
        let numbers = match variants.genome() {
            Karyotype::HUMAN => " (23 to 26 are X, Y, XY and MT, unless --chr-set says otherwise)",
            _ => "",
        };
        progress.note(&format!(
            "Not autosomes, so left out of any kinship: chromosome {others}{numbers}"
        ));
    }
    if variants.renamed() > 0 {
        progress.note(&format!(
            "{} variants with a missing or repeated ID are named chr:pos:ref:alt",
            variants.renamed()
        ));
    }
}
