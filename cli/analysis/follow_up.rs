//! The flags of what follows fine-mapping: `--genes`, `score` and `ld`.

use std::path::PathBuf;

use clap::Args;
use fineloci_analysis::{Analysis, Request};
use fineloci_output::StoredResult;
use fineloci_tables::{FileError, Genes, TextFile};

use super::{
    data::{TestedArgs, TraitArgs},
    genotypes::GenotypeArgs,
    method::FilterArgs,
};
use crate::failure::Failure;

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct GeneArgs {
    /// GTF, GFF3 or BED, on the genotypes' build; adds each signal's nearest gene, and genes to its plot
    #[arg(long, value_name = "FILE")]
    genes: Option<PathBuf>,
    /// Take only the genes of these types, such as protein_coding
    #[arg(long, value_name = "TYPES", value_delimiter = ',', requires = "genes")]
    gene_type: Vec<String>,
}

#[derive(Args)]
pub struct ScoreArgs<Place: Args> {
    /// The result folder of `run` or `effects`, or a table of weights such as the PGS Catalog's
    #[arg(long, value_name = "DIR|FILE")]
    weights: PathBuf,
    #[command(flatten)]
    genotypes: GenotypeArgs,
    #[command(flatten)]
    tested: TestedArgs,
    #[command(flatten)]
    place: Place,
}

#[derive(Args)]
pub struct LdArgs<Place: Args> {
    #[command(flatten)]
    genotypes: GenotypeArgs,
    #[command(flatten)]
    tested: TestedArgs,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    phenotype: TraitArgs,
    #[command(flatten)]
    place: Place,
}

impl GeneArgs {
    pub fn read(self) -> Result<Option<Genes>, FileError> {
        self.genes.map(|path| Genes::read(&path, &self.gene_type)).transpose()
    }
}

impl<Place: Args> ScoreArgs<Place> {
    pub fn into_request(self) -> Result<(Request, Place), Failure> {
        let mut inputs = self.genotypes.read()?;
        self.tested.add_to(&mut inputs)?;
        let table = match self.weights.is_dir() {
            true => StoredResult::weights(&self.weights).map_err(Failure::bad_input)?,
            false => self.weights,
        };
        inputs.weights = Some(TextFile::read(&table)?);
        Ok((Request::new(Analysis::Score, inputs), self.place))
    }
}

impl<Place: Args> LdArgs<Place> {
    pub fn into_request(self) -> Result<(Request, Place), Failure> {
        let mut inputs = self.genotypes.read()?;
        self.tested.add_to(&mut inputs)?;
        self.phenotype.add_to(&mut inputs)?;
        // A trait only chooses the people, so with none of its flags all are taken.
        inputs.phenotype.take_if(|it| *it == Default::default());
        let request =
            Request { filters: self.filters.into(), ..Request::new(Analysis::Ld, inputs) };
        if request.has_several_traits() {
            return Err(Failure::bad_input("`ld` takes the people of one trait; name only one"));
        }
        Ok((request, self.place))
    }
}
