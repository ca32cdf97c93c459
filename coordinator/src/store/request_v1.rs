//! A request as fineloci 0.1.0 stored it. Postcard keeps no names, so the order and the types here
//! must never change. The names are those that JSON then gives the present `Request`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

#[derive(Serialize, Deserialize)]
pub struct Request<'a> {
    analysis: Analysis,
    #[serde(borrow)]
    inputs: Inputs<'a>,
    filters: Filters,
    method: Method,
    estimation: Option<Estimation>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Analysis {
    Run,
    Scan,
    Effects,
    Cv { folds: u64 },
    Grm,
}

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Inputs<'a> {
    genotypes: GenotypePaths,
    autosomes: Option<u32>,
    kinship_genotypes: Option<GenotypePaths>,
    kinship_matrices: Vec<KinshipPaths>,
    phenotype: Option<TraitInputs<'a>>,
    keep: Vec<TextFile<'a>>,
    remove: Vec<TextFile<'a>>,
    extract: Vec<TextFile<'a>>,
    exclude: Vec<TextFile<'a>>,
    chromosomes: Vec<String>,
    priors: PriorInputs<'a>,
    regions: Vec<Region>,
    conditions: Vec<String>,
    condition_lists: Vec<TextFile<'a>>,
    genome_build: Option<String>,
    given_paths: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct GenotypePaths {
    format: GenotypeFormat,
    files: Vec<GenotypeFile>,
}

#[derive(Serialize, Deserialize)]
enum GenotypeFormat {
    Bed,
    Pgen,
    Bgen { ref_first: bool },
    Vcf { field: Option<VcfField> },
    Bcf { field: Option<VcfField> },
}

/// It was stored as whether dosages are read, and postcard writes `false` and `true` as these two.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum VcfField {
    Gt,
    Ds,
}

#[derive(Serialize, Deserialize)]
struct GenotypeFile {
    calls: String,
    variants: Option<String>,
    people: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct KinshipPaths {
    format: KinshipFormat,
    matrix: String,
    ids: Option<String>,
}

#[derive(Serialize, Deserialize)]
enum KinshipFormat {
    GctaBinary,
    GctaList,
    GctaSparse,
    PlinkBinary,
    Text,
    MatrixMarket,
}

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct TraitInputs<'a> {
    table: Option<TextFile<'a>>,
    names: Vec<String>,
    done: Vec<String>,
    strict: bool,
    repeated: bool,
    inverse_normal: bool,
    family: Option<Family>,
    offset: Option<String>,
    exposure: Option<String>,
    id_column: Option<String>,
    missing_codes: Vec<String>,
    covariate_table: Option<TextFile<'a>>,
    covariates: Vec<String>,
    categorical: Vec<String>,
    groups: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Family {
    Binary,
    Count,
    Gaussian,
}

#[derive(Serialize, Deserialize)]
struct TextFile<'a> {
    name: String,
    #[serde(serialize_with = "as_bytes")]
    bytes: &'a [u8],
}

/// Serde would write a list of numbers.
fn as_bytes<S: Serializer>(bytes: &&[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct PriorInputs<'a> {
    annotations: Vec<TextFile<'a>>,
    given: Option<TextFile<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Region {
    chromosome: String,
    first: u32,
    last: u32,
}

#[derive(Serialize, Deserialize)]
struct Filters {
    maf: f64,
    mac: u32,
    geno: f64,
    min_info: f64,
}

#[derive(Serialize, Deserialize)]
struct Method {
    selection: Selection,
    fdr: f64,
    coverage: f64,
    exact: bool,
    loco: bool,
    seed: u64,
    kinship_variants: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Selection {
    Calibrated,
    Published,
}

#[derive(Serialize, Deserialize)]
struct Estimation {
    method: Estimator,
    sweeps: u64,
    causal_share: Vec<f64>,
    null: Null,
    null_width: Vec<f64>,
    penalty_weight: f64,
    lambda: Option<f64>,
    lambda_folds: u64,
    alpha: f64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Estimator {
    Posterior,
    Mixture,
    Regpi,
    Ridge,
    Lasso,
    ElasticNet,
    Univariate,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Null {
    Laplace,
    Normal,
}

#[cfg(test)]
mod tests {
    use fineloci_tables::{GenotypeFormat::Vcf, VcfField};

    #[test]
    fn the_choice_of_dosages_becomes_a_field() {
        const VCF: u32 = 3;
        let choices =
            [(None, None), (Some(false), Some(VcfField::Gt)), (Some(true), Some(VcfField::Ds))];
        for (dosages, field) in choices {
            let stored = postcard::to_vec(&(VCF, dosages)).unwrap();
            let old: super::GenotypeFormat = postcard::from_bytes(&stored).unwrap();
            let new = serde_json::from_value(serde_json::to_value(old).unwrap()).unwrap();
            assert_eq!(Vcf { field }, new);
        }
    }
}
