//! The flags of REGENIE and SAIGE that are more than another name for one of ours.

mod idle;
mod implied;

use std::path::PathBuf;

use clap::{Args, builder::BoolishValueParser};
use fineloci_analysis::{Analysis, Request};
use fineloci_cohort::TraitInputs;
use fineloci_stats::Family;
use fineloci_tables::{GenotypeFormat, GenotypePaths};
use fineloci_tasks::Progress;

use self::idle::IdleArgs;
pub use self::implied::{implied_settings, respell};
use crate::{failure::Failure, progress::ProgressDisplay};

#[derive(Args)]
pub struct PeerArgs {
    #[arg(long, hide = true, value_parser = ["1", "2"])]
    step: Option<String>,
    #[arg(long = "1", short = '1', hide = true)]
    one: bool,
    #[arg(long, hide = true)]
    apply_rint: bool,
    #[arg(long = "invNormalize", hide = true, value_parser = BoolishValueParser::new())]
    inv_normalize: Option<bool>,
    #[arg(long = "LOCO", hide = true, value_parser = BoolishValueParser::new())]
    saige_loco: Option<bool>,
    #[arg(long = "useSparseGRMtoFitNULL", hide = true, value_parser = BoolishValueParser::new())]
    sparse_for_null: Option<bool>,
    #[arg(long = "useSparseGRMforVarRatio", hide = true, value_parser = BoolishValueParser::new())]
    sparse_for_ratio: Option<bool>,
    #[arg(long = "AlleleOrder", hide = true, value_parser = ["alt-first", "ref-first"])]
    allele_order: Option<String>,
    /// `--plinkFile`, respelled, where other genotypes are tested.
    #[arg(long = "plinkFileForKinship", hide = true)]
    step_one_genotypes: Option<PathBuf>,
    /// It takes effect as an implied setting.
    #[arg(long = "IsOverwriteVarianceRatioFile", alias = "is_overwrite_output", hide = true,
        value_parser = BoolishValueParser::new())]
    saige_overwrite: Vec<bool>,
    #[command(flatten)]
    idle: IdleArgs,
}

impl PeerArgs {
    /// Changes a request that holds every other flag already.
    pub fn add_to(mut self, request: &mut Request) -> Result<(), Failure> {
        if self.one && self.step.is_none() {
            return Err(Failure::bad_input(
                "--1 means 0/1 coding in PLINK and 1/2 coding in REGENIE, so fineloci does not take it. \
                 Leave it out: both codings are recognised. If 0 means missing, give --missing-code 0",
            ));
        }
        let inputs = &mut request.inputs;
        if self.allele_order.as_deref() == Some("ref-first")
            && inputs.genotypes.format == GenotypeFormat::Bed
        {
            return Err(Failure::bad_input(
                "--AlleleOrder=ref-first would give the effect of column 6 of the .bim, and fineloci always gives \
                 that of column 5. Leave it out: the results name each effect's allele",
            ));
        }
        if self.step.as_deref() == Some("1") {
            inputs.passed_qc.append(&mut inputs.extract);
        }
        let is_sparse_unused =
            self.sparse_for_null.map_or(self.sparse_for_ratio == Some(true), |is_used| !is_used);
        if is_sparse_unused && inputs.kinship_matrices.iter().any(|it| it.format.is_sparse()) {
            inputs.kinship_matrices.retain(|it| !it.format.is_sparse());
            self.no_effect(
                "sparseGRMFile",
                "it is the kinship only with --useSparseGRMtoFitNULL=TRUE",
            );
        }
        if let Some(prefix) = &self.step_one_genotypes {
            if inputs.kinship_matrices.is_empty() && inputs.kinship_genotypes.is_none() {
                inputs.kinship_genotypes = Some(GenotypePaths::bed(prefix));
            } else {
                self.no_effect("plinkFile", "other genotypes are tested, and the kinship is given");
            }
        }
        inputs.phenotype.iter_mut().for_each(|it| self.add_to_traits(it));
        if self.saige_loco == Some(true) {
            match (request.analysis, inputs.kinship_matrices.is_empty()) {
                (Analysis::Scan, true) => request.method.loco = true,
                (Analysis::Scan, false) => self.no_effect("LOCO", "a given kinship is used whole"),
                _ => self.no_effect("LOCO", "only `scan` leaves chromosomes out"),
            }
        }
        for (flag, reason) in self.idle.0 {
            let line = inputs.warnings.push_mut(format!("--{flag} has no effect: {reason}"));
            ProgressDisplay::new().warn(line);
        }
        Ok(())
    }

    fn add_to_traits(&mut self, traits: &mut TraitInputs) {
        // REGENIE's default. It refuses a binary trait without --bt, which here needs no flag.
        if self.step.is_some() && traits.family.is_none() && traits.has_many_numbers() {
            traits.family = Some(Family::Gaussian);
        }
        let flags =
            [("apply-rint", self.apply_rint), ("invNormalize", self.inv_normalize == Some(true))];
        for (flag, _) in flags.into_iter().filter(|it| it.1) {
            match traits.family {
                Some(Family::Binary) => self.no_effect(flag, "the trait is binary"),
                _ => traits.inverse_normal = true,
            }
        }
    }

    fn no_effect(&mut self, flag: &'static str, reason: &'static str) {
        self.idle.0.push((flag, reason));
    }
}
