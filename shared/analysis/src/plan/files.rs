//! The memory that a request's files take, whatever the trait. All sizes are in bytes.

use fineloci_cohort::{Cohort, FileSet};
use fineloci_genotypes::Part;
use fineloci_tables::{KinshipMatrix, TextFile, Weight};
use fineloci_tasks::FileRow;

use super::molecular::Molecular;
use crate::{Request, Result, kinship::are_of_one_region};

/// A row of a `.fam`, its place in the maps that match people, and their IDs.
const PER_LISTED_PERSON: usize = 400;
/// Where a decoded variant lies in its file and in the scratch folder.
const PER_DECODED_VARIANT: usize = 48;
/// Where a table's cell ends, and a word's entry in the set that a list is searched through.
const PER_CELL: usize = 10;
const PER_WORD: usize = 100;
/// As it is read, for the file's variants, for the tested ones, and for a worker.
const PER_ANNOTATION_VALUE: usize = 16;

/// What the analysis must know of the files, once they are read.
#[derive(Clone, Copy)]
pub(super) struct Files {
    /// Reading them included, since what is freed may stay with the process.
    pub bytes: usize,
    /// In the genotypes, tested or not.
    pub variants: usize,
    /// In `--kinship-bfile`.
    pub other_variants: usize,
    /// Before the filters on frequency and missing calls.
    pub wanted: usize,
    pub annotations: usize,
    pub dense_matrices: usize,
    pub sparse_matrices: usize,
    pub sparse_bytes: usize,
    /// Only decoding shows whether they do, so any format but `.bed` may.
    pub may_have_dosages: bool,
    /// The most people in one file.
    pub listed_people: usize,
    /// Whether calls can be read where they lie, by an analysis of all those people.
    pub are_mapped: bool,
    /// Whether they are too little of the genome to make a kinship from.
    pub is_one_region: bool,
    pub molecular: Option<Molecular>,
}

impl Files {
    pub fn new(request: &Request, cohort: &Cohort) -> Result<Self> {
        let sets = || [&cohort.genotypes].into_iter().chain(&cohort.kinship_genotypes);
        let parts = sets().map(parts).collect::<Result<Vec<_>, _>>()?.concat();
        let of_part = |part: &Part| {
            PER_LISTED_PERSON * part.samples
                + part.index.as_ref().map_or(0, |_| PER_DECODED_VARIANT * part.variants)
        };
        let of_variants = |set: &FileSet| set.variants.bytes() + set.variants.bytes_to_read();
        let genotypes = parts.iter().map(of_part).chain(sets().map(of_variants)).sum::<usize>();

        let matrices = || cohort.kinship_matrices.iter().map(|(_, matrix)| matrix);
        let sparse = || matrices().filter(|it| matches!(it, KinshipMatrix::Sparse(_)));
        let may_have_dosages = parts.iter().any(|part| part.index.is_some());
        Ok(Self {
            bytes: genotypes + carried(request) + priors(cohort) + weights(request, cohort),
            variants: cohort.genotypes.variants.len(),
            other_variants: cohort.kinship_genotypes.as_ref().map_or(0, |it| it.variants.len()),
            wanted: cohort.wanted.iter().filter(|&&it| it).count(),
            annotations: cohort.priors.names().len(),
            dense_matrices: matrices().count() - sparse().count(),
            sparse_matrices: sparse().count(),
            sparse_bytes: sparse().map(|it| it.bytes() as usize).sum(),
            may_have_dosages,
            is_one_region: is_one_region(&cohort.genotypes),
            molecular: Molecular::new(request, cohort),
            listed_people: parts.iter().map(|part| part.samples).max().unwrap_or(0),
            are_mapped: !may_have_dosages
                && parts.iter().all(|part| part.order.is_none())
                && sets().all(|set| set.sample_rows.is_sorted_by(|a, b| a < b)),
        })
    }
}

pub fn is_one_region(set: &FileSet) -> bool {
    let rows = || Vec::from_iter((0..set.variants.len() as u32).map(FileRow));
    set.variants.chromosomes().len() == 1 && are_of_one_region(set, &rows())
}

fn parts(set: &FileSet) -> Result<Vec<Part>> {
    Ok(set.genotypes(&[])?.source().parts.clone())
}

/// The tables and lists in the request. Annotations are streamed, so they count as they are on disk.
fn carried(request: &Request) -> usize {
    let inputs = &request.inputs;
    let tables = inputs.phenotype.iter().flat_map(|it| it.table.iter().chain(&it.covariate_table));
    let is_list = |file: &&TextFile| !inputs.priors.files().any(|it| std::ptr::eq(it, *file));
    // One list is searched at a time.
    let list = inputs.lists_and_priors().filter(is_list).map(|it| parsed(it, PER_WORD)).max();
    let streamed = inputs.lists_and_priors().chain(inputs.molecular().map(|it| &it.file));
    streamed.map(|file| file.bytes.len()).sum::<usize>()
        + tables.map(|file| file.bytes.len() + parsed(file, PER_CELL)).sum::<usize>()
        + list.unwrap_or(0)
}

/// The text as it is unpacked, decoded and split.
fn parsed(file: &TextFile, per_cell: usize) -> usize {
    let text = file.text().unwrap_or_default();
    let cells = text.bytes().filter(|byte| matches!(byte, b'\t' | b' ' | b',' | b';' | b'\n'));
    3 * text.len() + per_cell * cells.count()
}

fn priors(cohort: &Cohort) -> usize {
    /// Each variant's place and class, and the odds and posteriors of the fits.
    const PER_VARIANT: usize = 200;
    /// Each thread matches a file of its own to the variants, a block of lines at a time.
    const PER_VARIANT_AND_THREAD: usize = 64;
    const PER_THREAD: usize = 1 << 20;
    let (priors, variants) = (&cohort.priors, cohort.genotypes.variants.len());
    if priors.is_empty() {
        return 0;
    }
    let readers = rayon::current_num_threads();
    PER_ANNOTATION_VALUE * priors.values()
        + 3 * size_of::<f64>() * priors.names().len().pow(2)
        + PER_VARIANT * variants
        + readers * (PER_THREAD + PER_VARIANT_AND_THREAD * variants)
}

fn weights(request: &Request, cohort: &Cohort) -> usize {
    /// As it is read, in the cohort, in the analysis and in a task.
    const PER_WEIGHT: usize = 5 * size_of::<Weight>();
    request
        .inputs
        .weights
        .as_ref()
        .map_or(0, |it| it.bytes.len() + PER_WEIGHT * cohort.weights.len())
}
