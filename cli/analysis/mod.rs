//! The analyses' subcommands, and the request that each stands for.

mod data;
mod effects;
mod follow_up;
mod genotypes;
mod method;
mod molecular;
mod peers;
mod priors;

use clap::{Args, Subcommand, value_parser};
use fineloci_analysis::{Analysis, Method, Request};

pub use self::{
    data::FamilyName,
    peers::{implied_settings, respell},
};
use self::{
    data::{KinshipArgs, QualityArgs, TestedArgs, TraitArgs},
    effects::EstimationArgs,
    follow_up::{GeneArgs, LdArgs, ScoreArgs},
    genotypes::GenotypeArgs,
    method::{FilterArgs, KinshipVariantArgs, LocoArgs, MetadataArgs, MethodArgs},
    molecular::MolecularArgs,
    peers::PeerArgs,
    priors::PriorArgs,
};
use crate::failure::Failure;

/// `Place` holds the flags that depend on where the analysis runs, such as `--out`.
#[derive(Subcommand)]
pub enum AnalysisCommand<Place: Args> {
    /// Fine-map a trait: its causal signals, with credible sets
    #[command(after_help = "Example:\n  fineloci run --bfile cohort --pheno traits.tsv \
        --pheno-name disease --covar-name age,sex --out results")]
    Run {
        #[command(flatten)]
        args: WithPriors<Place>,
        #[command(flatten)]
        molecular: MolecularArgs,
        #[command(flatten)]
        metadata: MetadataArgs,
        #[command(flatten)]
        genes: GeneArgs,
    },
    /// Test every variant in a mixed model (the first screen of `run` alone)
    Scan {
        #[command(flatten)]
        args: ModelArgs<Place>,
        #[command(flatten)]
        metadata: MetadataArgs,
        #[command(flatten)]
        loco: LocoArgs,
    },
    /// Estimate the effects of all variants at once, for a polygenic score or to rank them
    #[command(after_help = "Example:\n  fineloci effects --bfile cohort --pheno traits.tsv \
        --pheno-name disease --annot coding.bed --out effects")]
    Effects(EffectsArgs<Place>),
    /// Measure how well `run`, or with --method `effects`, predicts people that it has not seen
    Cv {
        /// Number of folds; each is predicted by a whole analysis of the others
        #[arg(long, value_name = "K", default_value_t = 10, value_parser = value_parser!(u16).range(2..=1000))]
        folds: u16,
        #[command(flatten)]
        args: WithPriors<Place>,
        #[command(flatten)]
        estimation: EstimationArgs,
    },
    /// Write the kinship matrix, in GCTA's binary format
    Grm(GrmArgs<Place>),
    /// Give each person a polygenic score, from the weights of `run` or `effects`
    #[command(
        after_help = "Example:\n  fineloci score --bfile others --weights results --out scores"
    )]
    Score(ScoreArgs<Place>),
    /// Write the correlations of a locus's variants; with a trait's flags, among the people who have it
    #[command(
        after_help = "Example:\n  fineloci ld --bfile cohort --region 19:44800000-45000000 --out ld"
    )]
    Ld(LdArgs<Place>),
}

#[derive(Args)]
pub struct ModelArgs<Place: Args> {
    #[command(flatten)]
    genotypes: GenotypeArgs,
    #[command(flatten)]
    phenotype: TraitArgs,
    #[command(flatten)]
    kinship: KinshipArgs,
    #[command(flatten)]
    kinship_variants: KinshipVariantArgs,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    tested: TestedArgs,
    #[command(flatten)]
    peers: PeerArgs,
    #[command(flatten)]
    method: MethodArgs,
    #[command(flatten)]
    place: Place,
}

#[derive(Args)]
pub struct EffectsArgs<Place: Args> {
    #[command(flatten)]
    genotypes: GenotypeArgs,
    #[command(flatten)]
    phenotype: TraitArgs,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    tested: TestedArgs,
    #[command(flatten)]
    peers: PeerArgs,
    #[command(flatten)]
    estimation: EstimationArgs,
    /// Seed of every random choice
    #[arg(long, value_name = "N", default_value_t = Method::default().seed, help_heading = "Effects")]
    seed: u64,
    #[command(flatten)]
    priors: PriorArgs,
    #[command(flatten)]
    place: Place,
}

#[derive(Args)]
pub struct WithPriors<Place: Args> {
    #[command(flatten)]
    model: ModelArgs<Place>,
    #[command(flatten)]
    priors: PriorArgs,
}

#[derive(Args)]
pub struct GrmArgs<Place: Args> {
    #[command(flatten)]
    genotypes: GenotypeArgs,
    #[command(flatten)]
    kinship_variants: KinshipVariantArgs,
    #[command(flatten)]
    filters: FilterArgs,
    #[command(flatten)]
    quality: QualityArgs,
    #[command(flatten)]
    place: Place,
}

impl<Place: Args> AnalysisCommand<Place> {
    /// Reads the small tables into the request. Genotypes and kinship matrices stay on disk.
    pub fn into_request(self) -> Result<(Request, Place), Failure> {
        match self {
            Self::Run { args, molecular, metadata, genes } => {
                let (mut request, place) = args.into_request(Analysis::Run)?;
                molecular.add_to(&mut request)?;
                request.inputs.genes = genes.read()?;
                request.inputs.genome_build = metadata.genome_build;
                Ok((request, place))
            }
            Self::Scan { args, metadata, loco } => {
                let (mut request, place) = args.into_request(Analysis::Scan)?;
                request.inputs.genome_build = metadata.genome_build;
                loco.add_to(&mut request)?;
                Ok((request, place))
            }
            Self::Effects(args) => args.into_request(),
            Self::Score(args) => args.into_request(),
            Self::Ld(args) => args.into_request(),
            Self::Cv { folds, args, estimation } => {
                let (mut request, place) =
                    args.into_request(Analysis::Cv { folds: folds.into() })?;
                request.estimation = estimation.read(&request.inputs)?;
                Ok((request, place))
            }
            Self::Grm(args) => {
                let mut inputs = args.genotypes.read()?;
                args.quality.add_to(&mut inputs)?;
                let request = Request {
                    analysis: Analysis::Grm,
                    inputs,
                    filters: args.filters.into(),
                    method: Method {
                        kinship_variants: args.kinship_variants.limit(),
                        ..Method::default()
                    },
                    estimation: None,
                };
                Ok((request, args.place))
            }
        }
    }
}

impl<Place: Args> WithPriors<Place> {
    fn into_request(self, analysis: Analysis) -> Result<(Request, Place), Failure> {
        let (mut request, place) = self.model.into_request(analysis)?;
        request.inputs.priors = self.priors.read()?;
        Ok((request, place))
    }
}

impl<Place: Args> ModelArgs<Place> {
    fn into_request(self, analysis: Analysis) -> Result<(Request, Place), Failure> {
        let mut inputs = self.genotypes.read()?;
        self.phenotype.add_to(&mut inputs)?;
        let method =
            self.method.into_method(self.kinship_variants.limit(), self.kinship.no_kinship);
        self.kinship.add_to(&mut inputs)?;
        self.tested.add_to(&mut inputs)?;
        let mut request =
            Request { analysis, inputs, filters: self.filters.into(), method, estimation: None };
        self.peers.add_to(&mut request)?;
        Ok((request, self.place))
    }
}

impl<Place: Args> EffectsArgs<Place> {
    fn into_request(self) -> Result<(Request, Place), Failure> {
        let mut inputs = self.genotypes.read()?;
        self.phenotype.add_to(&mut inputs)?;
        self.tested.add_to(&mut inputs)?;
        inputs.priors = self.priors.read()?;
        let estimation = self.estimation.or_default().read(&inputs)?;
        let (filters, method) =
            (self.filters.into(), Method { seed: self.seed, ..Method::default() });
        let mut request =
            Request { analysis: Analysis::Effects, inputs, filters, method, estimation };
        self.peers.add_to(&mut request)?;
        Ok((request, self.place))
    }
}
