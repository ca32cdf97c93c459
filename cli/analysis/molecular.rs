//! The flags of molecular traits.

use std::path::PathBuf;

use clap::Args;
use fineloci_analysis::{Request, Selection};
use fineloci_cohort::MolecularInputs;
use fineloci_tables::TextFile;

use crate::failure::Failure;

#[derive(Args)]
#[command(next_help_heading = "Molecular traits")]
pub struct MolecularArgs {
    /// Traits in tensorQTL's or QTLtools' BED, each fine-mapped around its own position; --covar may then have people as columns
    #[arg(long, value_name = "FILE", conflicts_with_all = ["pheno", "strict", "repeated", "group_name", "region"])]
    pheno_bed: Option<PathBuf>,
    /// The bases on each side of a trait that it is fine-mapped within
    #[arg(long, value_name = "BASES", default_value_t = 1_000_000, requires = "pheno_bed")]
    cis_window: u32,
    /// Also write each variant's own test for each trait, and every PIP
    #[arg(long, requires = "pheno_bed")]
    nominal: bool,
}

impl MolecularArgs {
    /// Changes a request that holds every other flag already.
    pub fn add_to(self, request: &mut Request) -> Result<(), Failure> {
        let Some(path) = self.pheno_bed else { return Ok(()) };
        if request.method.selection == Selection::Published {
            return Err(Failure::bad_input(
                "--selection published searches a whole genome, so it cannot be used with --pheno-bed",
            ));
        }
        if request.inputs.kinship_matrices.len() > 1 {
            return Err(Failure::bad_input("--pheno-bed takes one --grm"));
        }
        let traits = request.inputs.phenotype.get_or_insert_default();
        traits.molecular = Some(MolecularInputs {
            file: TextFile::read(&path)?,
            names: std::mem::take(&mut traits.names),
            window: self.cis_window,
            nominal: self.nominal,
        });
        Ok(())
    }
}
