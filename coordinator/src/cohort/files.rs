//! The genotype and kinship files, each opened through the data root.

use std::{fs::File, io::Read, path::Path};

use fineloci_tables::{
    Fault, FileError, GctaPaths, PlinkPaths, Table, TextFile, Variants, read_gcta,
};
use fineloci_tasks::DataRoot;
use ndarray::Array2;

use super::{FileSet, InputError, people::People};

const BED_MAGIC: [u8; 2] = [0x6c, 0x1b];
const VARIANT_MAJOR: u8 = 1;

/// Reads a `.fam` and a `.bim`, and checks the `.bed` against them. The set has no one in it yet.
pub(super) fn plink(
    paths: &PlinkPaths,
    autosomes: Option<u32>,
    root: &DataRoot,
) -> Result<(Table, FileSet), InputError> {
    let found = bed_size(&paths.bed, root)?;
    let fam = Table::from_fam(&text(&paths.fam, root)?)?;
    let variants = Variants::from_bim(&text(&paths.bim, root)?, autosomes)?;
    let (bed, people) = (paths.bed.clone(), fam.len());
    let expected = 3 + people.div_ceil(4) as u64 * variants.len() as u64;
    if found != expected {
        return Err(InputError::BedSize { bed, found, expected, people, variants: variants.len() });
    }
    Ok((fam, FileSet { bed, samples_in_file: people, sample_rows: Vec::new(), variants }))
}

pub(super) fn kinship_matrices(
    sets: &[GctaPaths],
    people: &People,
    root: &DataRoot,
    memory: u64,
) -> Result<Vec<(String, Array2<f32>)>, InputError> {
    let count = people.rows.len() as u64;
    let needed = (count * count).saturating_mul(4 * sets.len() as u64);
    if needed > memory {
        let what = format!("the --grm kinship of {count} people");
        let remedy = "leave out --grm, so that the kinship comes from the genotypes";
        return Err(InputError::Memory { what, needed, allowed: memory, remedy });
    }
    let mut matrices: Vec<(String, _)> = Vec::new();
    for set in sets {
        let ids = Table::from_ids(&text(&set.ids, root)?)?;
        let ids = ids.ok_or_else(|| FileError::new(set.ids.display(), Fault::Empty))?;
        let matrix = read_gcta(&root.resolve(&set.matrix)?, &ids, &people.rows_in(&ids)?);
        let matrix = matrix.map_err(|fault| FileError::new(set.matrix.display(), fault))?;
        matrices.push((set.matrix.display().to_string(), matrix));
    }
    Ok(matrices)
}

fn text(path: &Path, root: &DataRoot) -> Result<TextFile, InputError> {
    Ok(TextFile::read_as(&root.resolve(path)?, path)?)
}

/// Checks the header first: a file of another kind should not be blamed for its size.
fn bed_size(path: &Path, root: &DataRoot) -> Result<u64, InputError> {
    let real = root.resolve(path)?;
    let mut header = Vec::new();
    let mut read = || {
        let file = File::open(&real)?;
        (&file).take(3).read_to_end(&mut header)?;
        file.metadata()
    };
    let size = read().map_err(|error| FileError::new(path.display(), error))?.len();
    match header.split_first_chunk() {
        Some((&BED_MAGIC, [VARIANT_MAJOR] | [])) | None => Ok(size),
        Some((&BED_MAGIC, _)) => Err(InputError::SampleMajor(path.to_owned())),
        Some(_) => Err(InputError::NotBed(path.to_owned())),
    }
}
