//! The flags that name the genotypes.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueEnum, value_parser};
use fineloci_cohort::Inputs;
use fineloci_tables::{GenotypeFormat, GenotypePaths, VcfField};

use super::data::read_all;
use crate::{failure::Failure, values::Names};

const NOT_BGEN: [&str; 4] = ["bfile", "pfile", "vcf", "bcf"];

/// One file, or a numbered run of them such as `cohort_chr{1:22}`.
#[derive(Clone)]
pub struct Files(Vec<PathBuf>);

impl std::str::FromStr for Files {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Ok(Self(Names::flatten(vec![text.parse()?]).into_iter().map(PathBuf::from).collect()))
    }
}

impl Files {
    fn names(values: &[Self]) -> Vec<PathBuf> {
        values.iter().flat_map(|files| files.0.clone()).collect()
    }

    /// `None` if the flag was not given.
    pub fn paths(values: &[Self], format: GenotypeFormat) -> Option<GenotypePaths> {
        (!values.is_empty()).then(|| GenotypePaths::new(format, &Self::names(values)))
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
#[value(rename_all = "UPPER")]
enum FieldName {
    Gt,
    Ds,
    Hds,
    Ads,
    #[value(alias = "AP1")]
    Ap,
    Gp,
}

impl From<FieldName> for VcfField {
    fn from(name: FieldName) -> Self {
        match name {
            FieldName::Gt => Self::Gt,
            FieldName::Ds => Self::Ds,
            FieldName::Hds => Self::Hds,
            FieldName::Ads => Self::Ads,
            FieldName::Ap => Self::Ap,
            FieldName::Gp => Self::Gp,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Genotypes (one file, or several such as cohort_chr{1:22})")]
#[command(group = ArgGroup::new("genotypes").required(true))]
pub struct GenotypeArgs {
    /// PLINK 1: the prefix of the .bed, .bim and .fam, or one of their names
    #[arg(long, aliases = ["bed", "plinkFile", "bedFile"], value_name = "PREFIX", num_args = 1.., group = "genotypes")]
    bfile: Vec<Files>,
    /// The variants of --bfile [default: the .bim beside it]
    #[arg(long, alias = "bimFile", value_name = "FILE")]
    bim: Option<PathBuf>,
    /// The people of --bfile [default: the .fam beside it]
    #[arg(long, alias = "famFile", value_name = "FILE")]
    fam: Option<PathBuf>,
    /// PLINK 2: the prefix of the .pgen, .pvar or .pvar.zst, and .psam, or one of their names
    #[arg(long, alias = "pgen", value_name = "PREFIX", num_args = 1.., group = "genotypes")]
    pfile: Vec<Files>,
    /// BGEN 1.1 to 1.3
    #[arg(long, alias = "bgenFile", value_name = "FILE", num_args = 1.., group = "genotypes")]
    bgen: Vec<Files>,
    /// The people of --bgen: one file, or one for each [default: the IDs in the BGEN, or the .sample beside it]
    #[arg(long, alias = "sampleFile", value_name = "FILE", num_args = 1.., conflicts_with_all = NOT_BGEN)]
    sample: Vec<Files>,
    /// The first allele in --bgen is REF, as in UK Biobank's files, so effects are of the second
    #[arg(long, conflicts_with_all = NOT_BGEN)]
    ref_first: bool,
    /// The last allele in --bgen is REF, so effects are of the first (the default)
    #[arg(long, conflicts_with = "ref_first", conflicts_with_all = NOT_BGEN)]
    ref_last: bool,
    /// REGENIE's flag for an index, which is not needed.
    #[arg(long, hide = true, alias = "bgenFileIndex", conflicts_with_all = NOT_BGEN)]
    bgi: Option<PathBuf>,
    /// VCF: plain, gzipped or bgzipped
    #[arg(long, alias = "vcfFile", value_name = "FILE", num_args = 1.., group = "genotypes")]
    vcf: Vec<Files>,
    /// BCF
    #[arg(long, value_name = "FILE", num_args = 1.., group = "genotypes")]
    bcf: Vec<Files>,
    /// What to read of --vcf or --bcf [default: dosages where a variant has any, or else GT]
    #[arg(long, alias = "vcfField", value_name = "FIELD", ignore_case = true, conflicts_with_all = ["bfile", "pfile", "bgen"])]
    vcf_field: Option<FieldName>,
    /// Number of autosomes; the next four numbers are then X, Y, XY and MT [default: 22]
    #[arg(long, alias = "nauto", value_name = "N", value_parser = value_parser!(u32).range(1..=1_000_000))]
    chr_set: Option<u32>,
    /// Analyse only the people in these lists (FID and IID, or IID alone)
    #[arg(long, alias = "SampleIDIncludeFile", value_name = "FILE", num_args = 1.., help_heading = "Filters")]
    keep: Vec<PathBuf>,
    /// Leave out the people in these lists
    #[arg(long, value_name = "FILE", num_args = 1.., help_heading = "Filters")]
    remove: Vec<PathBuf>,
}

impl GenotypeArgs {
    pub fn read(self) -> Result<Inputs, Failure> {
        let (keep, remove) = (read_all(&self.keep)?, read_all(&self.remove)?);
        let genotypes = self.paths()?;
        let defaults = Inputs::new(genotypes.name());
        Ok(Inputs { genotypes, autosomes: self.chr_set, keep, remove, ..defaults })
    }

    fn paths(&self) -> Result<GenotypePaths, Failure> {
        let field = self.vcf_field.map(VcfField::from);
        let flags = [
            (&self.bfile, GenotypeFormat::Bed),
            (&self.pfile, GenotypeFormat::Pgen),
            (&self.bgen, GenotypeFormat::Bgen { ref_first: self.ref_first }),
            (&self.vcf, GenotypeFormat::Vcf { field }),
            (&self.bcf, GenotypeFormat::Bcf { field }),
        ];
        let paths = flags.into_iter().find_map(|(values, format)| Files::paths(values, format));
        let mut paths = paths.ok_or_else(|| Failure::bad_input("no genotypes are named"))?;
        let samples = Files::names(&self.sample);
        if samples.len() > 1 && samples.len() != paths.files.len() {
            return Err(Failure::bad_input(format!(
                "--sample names {} files and --bgen {}; give one for all, or one for each",
                samples.len(),
                paths.files.len()
            )));
        }
        for (file, sample) in paths.files.iter_mut().zip(samples.iter().cycle()) {
            file.people = Some(sample.clone());
        }
        if paths.format != GenotypeFormat::Bed && (self.bim.is_some() || self.fam.is_some()) {
            return Err(Failure::bad_input("--bim and --fam go with --bfile"));
        }
        if self.bim.is_some() && paths.files.len() > 1 {
            return Err(Failure::bad_input("--bim goes with one --bfile, not several"));
        }
        for file in &mut paths.files {
            file.variants = self.bim.clone().or(file.variants.take());
            file.people = self.fam.clone().or(file.people.take());
        }
        Ok(paths)
    }
}
