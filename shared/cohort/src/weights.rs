//! `--weights`.

use fineloci_stats::Policy;
use fineloci_tables::{FileError, Loss, Places, TextFile, Variants, Weight};

/// Leaves only the variants that have a weight `wanted`.
pub(super) fn load(
    file: &TextFile,
    variants: &Variants,
    wanted: &mut Vec<bool>,
) -> Result<Vec<Weight>, FileError> {
    let mut weights = Weight::read(file, &Places::new(variants))?;
    let telling = weights.iter().filter(|it| !it.is_ambiguous).filter_map(|it| it.found.ok());
    let flipped = telling.clone().filter(|(_, orientation)| orientation.is_flipped).count();
    let strands_differ = flipped as f64 > Policy::MAX_FLIPPED_SHARE * telling.count() as f64;
    let allowed = std::mem::replace(wanted, vec![false; variants.len()]);
    for weight in &mut weights {
        match weight.found {
            Ok((row, _)) if !allowed[row as usize] => weight.found = Err(Loss::LeftOut),
            Ok(_) if weight.is_ambiguous && strands_differ => {
                weight.found = Err(Loss::UnknownStrand)
            }
            Ok((row, _)) => wanted[row as usize] = true,
            Err(_) => (),
        }
    }
    Ok(weights)
}
