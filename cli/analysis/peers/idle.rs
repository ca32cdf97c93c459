//! Flags of REGENIE and SAIGE that have nothing to do here, so that their commands carry over.
//! One that would change the people, the variants or the test is never among them.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches, parser::ValueSource};

/// Why some flags are not needed, then the flags. Those that end in `=` take a value.
const GROUPS: [(&str, &str); 10] = [
    (
        "fineloci fits the null model and tests the variants in one step",
        "pred= loocv cv= ignore-pred print-prs use-relative-path force-step1 keep-l0 GMMATmodelFile= \
         isLowMemLOCO=",
    ),
    (
        "fineloci plans its own passes; see --memory",
        "bsize= lowmem lowmem-prefix= memoryChunk= markers_per_chunk= vcfFileIndex=",
    ),
    (
        "fineloci corrects the tests and effects of binary and count traits wherever they need it",
        "spa firth approx firth-se pThresh= write-null-firth use-null-firth= SPAcutoff= is_Firth_beta= \
         pCutoffforFirth= max_MAC_for_ER=",
    ),
    (
        "fineloci takes no variance ratios from the user, and writes none",
        "varianceRatioFile= outputPrefix_varRatio= skipVarianceRatioEstimation= isCateVarianceRatio= \
         cateVarRatioMinMACVecExclude= cateVarRatioMaxMACVecInclude= numRandomMarkerforVarianceRatio= \
         ratioCVcutoff= includeNonautoMarkersforVarRatio= is_fastTest=",
    ),
    (
        "fineloci has its own way to fit the null model",
        "niter= maxstep-null= maxiter-null= maxCatLevels= tol= maxiter= tolPCG= maxiterPCG= tauInit= \
         traceCVcutoff= nrun= isCovariateTransform= isCovariateOffset= usePCGwithSparseGRM=",
    ),
    (
        "fineloci chooses the kinship's variants itself, and takes a given matrix as it is",
        "minMAFforGRM= maxMissingRateforGRM= relatednessCutoff=",
    ),
    ("dosages are recognised without it", "is_imputed_data="),
    ("1/2 coding is recognised without it", "cc12"),
    ("each trait always has a folder of its own, with a compressed scan", "gz split no-split"),
    (
        "the result files always have the same contents",
        "af-cc write-samples print-pheno is_output_moreDetails=",
    ),
];

/// Each flag, whether it takes a value, and why it is not needed.
fn flags() -> impl Iterator<Item = (&'static str, bool, &'static str)> {
    GROUPS.into_iter().flat_map(|(reason, flags)| {
        flags.split(' ').map(move |flag| (flag.trim_end_matches('='), flag.ends_with('='), reason))
    })
}

/// Those that were given, each with its reason.
pub struct IdleArgs(pub Vec<(&'static str, &'static str)>);

impl FromArgMatches for IdleArgs {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given =
            flags().filter(|it| matches.value_source(it.0) == Some(ValueSource::CommandLine));
        Ok(Self(given.map(|(flag, _, reason)| (flag, reason)).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}

impl Args for IdleArgs {
    fn augment_args(command: Command) -> Command {
        command.args(flags().map(|(flag, takes_value, _)| {
            let action = if takes_value { ArgAction::Set } else { ArgAction::SetTrue };
            Arg::new(flag).long(flag).hide(true).action(action)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
