//! The flags that tune an analysis.

use clap::{Args, ValueEnum};
use fineloci_analysis::{Filters, Method, Request, Selection};

use crate::{
    failure::Failure,
    values::{Limit, genome_build, probability, within},
};

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// Skip variants with a lower minor allele frequency
    #[arg(long, alias = "minMAF", value_name = "FREQ", default_value_t = Filters::default().maf, value_parser = within(0.0..=0.5))]
    maf: f64,
    /// Skip variants with a lower minor allele count
    #[arg(long, alias = "minMAC", value_name = "COUNT", default_value_t = Filters::default().mac, value_parser = within(0.0..=f64::from(u32::MAX)))]
    mac: f64,
    /// Skip variants with a larger share of missing calls
    #[arg(long, alias = "maxMissing", value_name = "SHARE", default_value_t = Filters::default().geno, value_parser = within(0.0..=1.0))]
    geno: f64,
    /// Skip dosages with a lower imputation quality (MaCH's r²)
    #[arg(long, aliases = ["minINFO", "minInfo"], value_name = "R2", default_value_t = Filters::default().min_info, value_parser = within(0.0..=1.0))]
    min_info: f64,
}

impl From<FilterArgs> for Filters {
    fn from(FilterArgs { maf, mac, geno, min_info }: FilterArgs) -> Self {
        Self { maf, mac, geno, min_info }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Kinship")]
pub struct KinshipVariantArgs {
    /// Make the kinship from at most this many autosomal variants, evenly spread
    #[arg(long, value_name = "N|all", default_value_t = Limit(Method::default().kinship_variants))]
    kinship_variants: Limit,
}

impl KinshipVariantArgs {
    pub fn limit(&self) -> Option<usize> {
        self.kinship_variants.0
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum SelectionName {
    Calibrated,
    Published,
}

#[derive(Args)]
#[command(next_help_heading = "Method")]
pub struct MethodArgs {
    /// The rule that chooses among the candidates; `published` is the GINA-X paper's
    #[arg(long, value_name = "RULE", default_value = "calibrated", ignore_case = true)]
    selection: SelectionName,
    /// False discovery rate of each screen's candidates
    #[arg(long, value_name = "RATE", default_value_t = Method::default().fdr, value_parser = probability)]
    fdr: f64,
    /// Probability that each credible set holds
    #[arg(long, value_name = "PROB", default_value_t = Method::default().coverage, value_parser = probability)]
    coverage: f64,
    /// Use dense algebra with no approximation; time grows with the cube of the people
    #[arg(long)]
    exact: bool,
    /// Seed of every random choice
    #[arg(long, value_name = "N", default_value_t = Method::default().seed)]
    seed: u64,
}

impl MethodArgs {
    pub fn into_method(self, kinship_variants: Option<usize>, no_kinship: bool) -> Method {
        let Self { selection, fdr, coverage, exact, seed } = self;
        let selection = match selection {
            SelectionName::Calibrated => Selection::Calibrated,
            SelectionName::Published => Selection::Published,
        };
        Method { selection, fdr, coverage, exact, seed, kinship_variants, no_kinship, loco: false }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub struct MetadataArgs {
    /// The build of the positions, such as GRCh38; adds GWAS-SSF's metadata file beside the scan
    #[arg(long, value_name = "BUILD", value_parser = genome_build)]
    pub genome_build: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Kinship")]
pub struct LocoArgs {
    /// Test each chromosome under a kinship that leaves it out
    #[arg(long)]
    loco: bool,
}

impl LocoArgs {
    pub fn add_to(self, request: &mut Request) -> Result<(), Failure> {
        request.method.loco |= self.loco;
        if request.method.loco && request.method.no_kinship {
            return Err(Failure::bad_input(
                "--loco needs a kinship, so it cannot be used with --no-kinship",
            ));
        }
        if request.method.loco && !request.inputs.kinship_matrices.is_empty() {
            return Err(Failure::bad_input(
                "--loco makes each chromosome's kinship from the genotypes, so it cannot be used with --grm",
            ));
        }
        Ok(())
    }
}
