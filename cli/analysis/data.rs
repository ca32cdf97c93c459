//! The flags that name the trait, covariates, kinship and lists.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use clap::{Args, ValueEnum};
use fineloci_cohort::{Inputs, Region, TraitInputs};
use fineloci_stats::Family;
use fineloci_tables::{FileError, GenotypeFormat, KinshipPaths, TextFile};

use super::genotypes::Files;
use crate::{failure::Failure, values::Names};

#[derive(Clone, Copy, ValueEnum)]
pub enum FamilyName {
    #[value(alias = "binomial")]
    Binary,
    #[value(alias = "poisson")]
    Count,
    #[value(alias = "quantitative")]
    Gaussian,
}

impl From<FamilyName> for Family {
    fn from(name: FamilyName) -> Self {
        match name {
            FamilyName::Binary => Self::Binary,
            FamilyName::Count => Self::Count,
            FamilyName::Gaussian => Self::Gaussian,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Trait")]
pub struct TraitArgs {
    /// Table of traits, with an IID column [default: column 6 of the .fam]
    #[arg(long, alias = "phenoFile", value_name = "FILE")]
    pheno: Option<PathBuf>,
    /// The trait's column; with several, such as a,b,Y{1:10}, each gets a folder inside --out
    #[arg(long, aliases = ["phenoCol", "phenoColList"], value_name = "NAMES", value_delimiter = ',', num_args = 1..)]
    pheno_name: Vec<Names>,
    /// Take every column of --pheno that has no other use as a trait
    #[arg(long, requires = "pheno", conflicts_with = "pheno_name")]
    all_pheno: bool,
    #[arg(long = "phenoExcludeList", hide = true, value_delimiter = ',')]
    skipped_traits: Vec<Names>,
    /// With several traits, leave out of all the people who lack any
    #[arg(long)]
    strict: bool,
    /// The kind of trait; needed unless it has two values
    #[arg(long, alias = "traitType", ignore_case = true)]
    family: Option<FamilyName>,
    #[arg(long, hide = true, conflicts_with_all = ["family", "ct", "qt"])]
    bt: bool,
    #[arg(long, hide = true, conflicts_with_all = ["family", "qt"])]
    ct: bool,
    #[arg(long, hide = true, conflicts_with = "family")]
    qt: bool,
    #[arg(long, hide = true)]
    force_qt: bool,
    /// Column with an offset: on the log scale for counts, and log-odds for a binary trait
    #[arg(long, value_name = "NAME")]
    offset_name: Option<String>,
    /// Column with a count's exposure, such as years at risk; its log is the offset
    #[arg(long, value_name = "NAME", conflicts_with = "offset_name")]
    exposure_name: Option<String>,
    /// The column of individual IDs, if it is not called IID
    #[arg(long, alias = "sampleIDColinphenoFile", value_name = "NAME")]
    id_name: Option<String>,
    /// Take several rows with one ID as replicates of a line, with a random effect for each line
    #[arg(long)]
    repeated: bool,
    /// Replace a quantitative trait by the normal scores of its ranks
    #[arg(long)]
    inverse_normal: bool,
    /// Further values that mean "missing", such as -999; 0 applies to the trait alone, and NA keeps all others as numbers
    #[arg(long, value_name = "VALUES", value_delimiter = ',', allow_hyphen_values = true)]
    missing_code: Vec<String>,

    /// Table of covariates; all its columns, unless some are named [default: the --pheno table]
    #[arg(long, alias = "covarFile", value_name = "FILE", help_heading = "Covariates")]
    covar: Option<PathBuf>,
    /// Covariates, such as age,sex,PC{1:10}; columns of text are categorical
    #[arg(long, aliases = ["covarCol", "covarColList"], value_name = "NAMES", value_delimiter = ',',
        num_args = 1.., help_heading = "Covariates")]
    covar_name: Vec<Names>,
    /// Covariates that are categorical even if they hold numbers
    #[arg(long, aliases = ["catCovarList", "qCovarColList"], value_name = "NAMES", value_delimiter = ',', num_args = 1..,
        help_heading = "Covariates")]
    cat_covar_name: Vec<Names>,
    /// Columns whose levels get random intercepts, such as cage or clinic
    #[arg(long, value_name = "NAMES", value_delimiter = ',', num_args = 1.., help_heading = "Covariates")]
    group_name: Vec<Names>,
    /// Known variants to take as covariates, by ID or as chr:pos:ref:alt
    #[arg(long, value_name = "VARIANTS", value_delimiter = ',', num_args = 1.., help_heading = "Covariates")]
    condition: Vec<String>,
    /// Lists of such variants
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "Covariates")]
    condition_list: Vec<PathBuf>,
    #[arg(long = "covarExcludeList", hide = true, value_delimiter = ',')]
    skipped_covariates: Vec<Names>,
}

impl TraitArgs {
    pub fn add_to(self, inputs: &mut Inputs) -> Result<(), Failure> {
        let flags = [
            (self.bt, Family::Binary),
            (self.ct, Family::Count),
            (self.qt || self.force_qt, Family::Gaussian),
        ];
        let flagged = flags.into_iter().find_map(|(is_given, family)| is_given.then_some(family));
        let family = self.family.map(Family::from).or(flagged);
        inputs.conditions = self
            .condition
            .iter()
            .map(|it| it.trim().to_owned())
            .filter(|it| !it.is_empty())
            .collect();
        inputs.condition_lists = read_all(&self.condition_list)?;
        let (mut names, mut seen) = (Names::flatten(self.pheno_name), HashSet::new());
        names.retain(|name| seen.insert(name.clone()));
        let mut traits = TraitInputs {
            table: self.pheno.as_deref().map(TextFile::read).transpose()?,
            names,
            done: Vec::new(),
            strict: self.strict,
            repeated: self.repeated,
            inverse_normal: self.inverse_normal,
            family,
            offset: self.offset_name,
            exposure: self.exposure_name,
            id_column: self.id_name,
            missing_codes: self.missing_code,
            covariate_table: self.covar.as_deref().map(TextFile::read).transpose()?,
            covariates: Names::flatten(self.covar_name),
            categorical: Names::flatten(self.cat_covar_name),
            groups: Names::flatten(self.group_name),
            molecular: None,
        };
        let skipped = [self.skipped_traits, self.skipped_covariates].map(Names::flatten);
        if self.all_pheno || !skipped[0].is_empty() {
            traits.name_traits(&skipped[0]).map_err(Failure::bad_input)?;
        }
        if !skipped[1].is_empty() {
            traits.name_covariates(&skipped[1])?;
        }
        inputs.phenotype = Some(traits);
        Ok(())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Kinship")]
pub struct KinshipArgs {
    /// Use this kinship matrix, from GCTA, PLINK, GEMMA or SAIGE; repeat for further random effects
    #[arg(long, aliases = ["grm-sparse", "sparseGRMFile"], value_name = "FILE|PREFIX")]
    grm: Vec<PathBuf>,
    /// The people of each --grm, in its order [default: the file beside it, or else the genotypes']
    #[arg(long, alias = "sparseGRMSampleIDFile", value_name = "FILE", requires = "grm")]
    grm_id: Vec<PathBuf>,
    /// Make the kinship from these PLINK 1 genotypes, not from those tested
    #[arg(long, value_name = "PREFIX", num_args = 1.., conflicts_with = "grm")]
    kinship_bfile: Vec<Files>,
    /// Fit no random effect for relatedness, as suits unrelated people
    #[arg(long, conflicts_with_all = ["grm", "kinship_bfile"])]
    pub no_kinship: bool,
}

impl KinshipArgs {
    pub fn add_to(self, inputs: &mut Inputs) -> Result<(), Failure> {
        if ![0, 1, self.grm.len()].contains(&self.grm_id.len()) {
            return Err(Failure::bad_input(
                "give one --grm-id for all the matrices, or one for each",
            ));
        }
        let mut ids = self.grm_id.into_iter().cycle();
        let with_ids =
            |usual: KinshipPaths| KinshipPaths { ids: ids.next().or(usual.ids), ..usual };
        inputs.kinship_matrices =
            self.grm.iter().map(|path| KinshipPaths::new(path)).map(with_ids).collect();
        inputs.kinship_genotypes = Files::paths(&self.kinship_bfile, GenotypeFormat::Bed);
        Ok(())
    }
}

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct TestedArgs {
    /// Test only these chromosomes, such as 1-5,X; the kinship still comes from all
    #[arg(long, aliases = ["chrList", "chrom"], value_name = "NAMES", value_delimiter = ',', num_args = 1..)]
    chr: Vec<Names>,
    /// Test only these stretches, such as 6:29000000-33000000
    #[arg(long, value_name = "CHR:FIRST-LAST", num_args = 1..)]
    range: Vec<Region>,
    /// Fine-map this stretch alone, expecting a causal variant in it; --range keeps the genome's prior
    #[arg(long, value_name = "CHR:FIRST-LAST", conflicts_with = "range")]
    region: Option<Region>,
    /// Test only the variants in these lists, by ID or as chr:pos:ref:alt
    #[arg(long, alias = "idstoIncludeFile", value_name = "FILE", num_args = 1..)]
    extract: Vec<PathBuf>,
    #[command(flatten)]
    quality: QualityArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Filters")]
pub struct QualityArgs {
    /// Leave out the variants in these lists everywhere, as having failed quality control
    #[arg(long, value_name = "FILE", num_args = 1..)]
    exclude: Vec<PathBuf>,
    /// Leave out in the same way all the variants that are not in these lists
    #[arg(long, value_name = "FILE", num_args = 1..)]
    passed_qc: Vec<PathBuf>,
}

impl TestedArgs {
    pub fn add_to(self, inputs: &mut Inputs) -> Result<(), FileError> {
        inputs.chromosomes = Names::flatten(self.chr);
        (inputs.regions, inputs.region) = (self.range, self.region);
        inputs.extract = read_all(&self.extract)?;
        self.quality.add_to(inputs)
    }
}

impl QualityArgs {
    pub fn add_to(self, inputs: &mut Inputs) -> Result<(), FileError> {
        inputs.exclude = read_all(&self.exclude)?;
        inputs.passed_qc = read_all(&self.passed_qc)?;
        Ok(())
    }
}

pub fn read_all(paths: &[PathBuf]) -> Result<Vec<TextFile>, FileError> {
    paths.iter().flat_map(|path| listed(path)).map(TextFile::read).collect()
}

/// REGENIE joins several files with commas, which one file's name may hold too.
fn listed(path: &Path) -> Vec<&Path> {
    match path.to_str().filter(|_| !path.exists()) {
        Some(names) => names.split(',').map(Path::new).collect(),
        None => vec![path],
    }
}
