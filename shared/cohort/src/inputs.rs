//! The files of a request, and what to take from them.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use fineloci_stats::{Family, Policy};
use fineloci_tables::{Genes, GenotypeFormat, GenotypePaths, KinshipPaths, PlinkPaths, TextFile};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{MolecularInputs, Region};

/// Genotypes and kinship matrices by path, and the small tables whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    pub genotypes: GenotypePaths,
    /// `--chr-set`.
    pub autosomes: Option<u32>,
    pub kinship_genotypes: Option<GenotypePaths>,
    pub kinship_matrices: Vec<KinshipPaths>,
    /// Absent for `grm` and `score`, and perhaps for `ld`.
    pub phenotype: Option<TraitInputs>,
    pub keep: Vec<TextFile>,
    pub remove: Vec<TextFile>,
    pub extract: Vec<TextFile>,
    pub exclude: Vec<TextFile>,
    /// REGENIE's `--step 1 --extract` lists. A variant in none of them is gone everywhere, as
    /// with `--exclude`.
    #[serde(default)]
    pub passed_qc: Vec<TextFile>,
    /// `--chr`: names, and ranges such as `1-5`.
    pub chromosomes: Vec<String>,
    pub priors: super::PriorInputs,
    /// `--range`.
    pub regions: Vec<Region>,
    /// `--region`, which has a prior of its own.
    #[serde(default)]
    pub region: Option<Region>,
    /// Variants to take as covariates, by name and in lists.
    pub conditions: Vec<String>,
    pub condition_lists: Vec<TextFile>,
    pub genome_build: Option<String>,
    #[serde(default)]
    pub genes: Option<Genes>,
    /// For `score`.
    #[serde(default)]
    pub weights: Option<TextFile>,
    /// What the user has been told of the flags.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// What the user called each path that has been rewritten.
    pub given_paths: BTreeMap<PathBuf, PathBuf>,
}

/// The traits and what else describes each person.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TraitInputs {
    /// Without it, the trait is in the `.fam`.
    pub table: Option<TextFile>,
    /// Distinct. With none, the trait is the one column that has no other use.
    pub names: Vec<String>,
    /// Those of `names` that have a result already, and are not analysed again.
    pub done: Vec<String>,
    /// Whether a person who lacks one trait is left out of all.
    pub strict: bool,
    /// Whether a line may have several rows.
    pub repeated: bool,
    pub inverse_normal: bool,
    pub family: Option<Family>,
    pub offset: Option<String>,
    pub exposure: Option<String>,
    pub id_column: Option<String>,
    pub missing_codes: Vec<String>,
    pub covariate_table: Option<TextFile>,
    pub covariates: Vec<String>,
    pub categorical: Vec<String>,
    pub groups: Vec<String>,
    /// In the place of `table` and `names`.
    #[serde(default)]
    pub molecular: Option<MolecularInputs>,
}

impl TraitInputs {
    pub fn are_many(&self) -> bool {
        self.names.len() >= Policy::MANY_TRAITS
    }
}

impl Inputs {
    /// Everyone and every variant of one PLINK file set, with no trait.
    pub fn new(prefix_or_file: &Path) -> Self {
        Self {
            genotypes: GenotypePaths::bed(prefix_or_file),
            autosomes: None,
            kinship_genotypes: None,
            kinship_matrices: Vec::new(),
            phenotype: None,
            keep: Vec::new(),
            remove: Vec::new(),
            extract: Vec::new(),
            exclude: Vec::new(),
            passed_qc: Vec::new(),
            chromosomes: Vec::new(),
            priors: Default::default(),
            regions: Vec::new(),
            region: None,
            conditions: Vec::new(),
            condition_lists: Vec::new(),
            genome_build: None,
            genes: None,
            weights: None,
            warnings: Vec::new(),
            given_paths: BTreeMap::new(),
        }
    }

    pub fn molecular(&self) -> Option<&MolecularInputs> {
        self.phenotype.as_ref()?.molecular.as_ref()
    }

    /// Rewrites the path of each genotype and kinship file. `map` is given files, never prefixes.
    pub fn map_paths<E>(
        &mut self,
        mut map: impl FnMut(&Path) -> Result<PathBuf, E>,
    ) -> Result<(), E> {
        let sets = [&mut self.genotypes].into_iter().chain(&mut self.kinship_genotypes);
        let genotypes = sets.flat_map(GenotypePaths::paths_mut);
        let matrices = self.kinship_matrices.iter_mut().flat_map(KinshipPaths::paths_mut);
        for path in genotypes.chain(matrices) {
            let given = path.clone();
            *path = map(&given)?;
            self.given_paths.insert(path.clone(), given);
        }
        Ok(())
    }

    /// Each genotype and kinship file.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let sets = [&self.genotypes].into_iter().chain(&self.kinship_genotypes);
        sets.flat_map(GenotypePaths::paths)
            .chain(self.kinship_matrices.iter().flat_map(KinshipPaths::paths))
    }

    /// The files that it names, and those that are looked for beside them. Not all need exist.
    pub fn paths_read(&self) -> Vec<PathBuf> {
        let mut paths: Vec<_> = self.paths().cloned().collect();
        for set in [&self.genotypes].into_iter().chain(&self.kinship_genotypes) {
            paths.extend(set.files.iter().filter_map(|file| match set.format {
                GenotypeFormat::Pgen => Some(file.variants.as_ref()?.with_added_extension("zst")),
                GenotypeFormat::Bgen { .. } if file.people.is_none() => {
                    Some(file.calls.with_extension("sample"))
                }
                _ => None,
            }));
        }
        paths
    }

    /// The carried files, but for the tables of traits and covariates.
    pub fn lists_and_priors(&self) -> impl Iterator<Item = &TextFile> {
        let variants = [&self.extract, &self.exclude, &self.passed_qc, &self.condition_lists];
        [&self.keep, &self.remove].into_iter().chain(variants).flatten().chain(self.priors.files())
    }

    /// Every file that the request was made from.
    pub fn files(&self) -> Vec<&Path> {
        let tables =
            self.phenotype.iter().flat_map(|it| it.table.iter().chain(&it.covariate_table));
        let carried = self.lists_and_priors().chain(tables).chain(&self.weights);
        let carried = carried.chain(self.molecular().map(|it| &it.file));
        let carried = carried.map(|file| &file.name).chain(self.genes.iter().map(|it| &it.file));
        let carried = carried.map(Path::new);
        self.paths().map(PathBuf::as_path).chain(carried).collect()
    }

    /// The settings as the summary records them: names of files and columns, never their content.
    /// Of many traits, it names only the one that it is `of`.
    pub fn describe(&self, of: Option<&str>) -> Map<String, Value> {
        let names = |files: &[TextFile]| files.iter().map(|file| file.name.clone()).collect();
        let name = |file: &Option<TextFile>| json!(file.as_ref().map(|file| &file.name));
        let path =
            |path: &PathBuf| json!(self.given_paths.get(path).unwrap_or(path).to_string_lossy());
        let mut settings = super::genotypes::describe(self, &path);
        let given = |path: &PathBuf| self.given_paths.get(path).unwrap_or(path).clone();
        let has_usual_ids = |set: &KinshipPaths| {
            KinshipPaths::new(&given(&set.matrix)).ids == set.ids.as_ref().map(given)
        };
        let named_ids = self
            .kinship_matrices
            .iter()
            .filter(|_| !self.kinship_matrices.iter().all(has_usual_ids));
        if let (GenotypeFormat::Bed, [file, ..]) =
            (self.genotypes.format, &self.genotypes.files[..])
        {
            let usual = PlinkPaths::new(&given(&file.calls));
            let others = [("bim", &file.variants, usual.bim), ("fam", &file.people, usual.fam)];
            for (flag, named, usual) in others {
                settings.extend(
                    named.iter().filter(|it| given(it) != usual).map(|it| (flag, path(it))),
                );
            }
        }
        settings.extend([
            ("grm", self.kinship_matrices.iter().map(|set| path(&set.matrix)).collect()),
            ("grm_id", named_ids.flat_map(|set| &set.ids).map(path).collect()),
            ("keep", names(&self.keep)),
            ("remove", names(&self.remove)),
            ("extract", names(&self.extract)),
            ("exclude", names(&self.exclude)),
            ("passed_qc", names(&self.passed_qc)),
            ("chr", json!(self.chromosomes)),
            ("range", self.regions.iter().map(Region::to_string).collect()),
            ("region", json!(self.region.as_ref().map(Region::to_string))),
            ("condition", json!(self.conditions)),
            ("condition_list", names(&self.condition_lists)),
            ("genome_build", json!(self.genome_build)),
            ("genes", json!(self.genes.as_ref().map(|it| &it.file))),
            ("gene_type", json!(self.genes.as_ref().map(|it| &it.types))),
            ("weights", name(&self.weights)),
        ]);
        if let Some(phenotype) = &self.phenotype {
            settings.extend([
                ("pheno", name(&phenotype.table)),
                (
                    "pheno_name",
                    if phenotype.are_many() {
                        json!(of.as_slice())
                    } else {
                        json!(phenotype.names)
                    },
                ),
                ("strict", json!(phenotype.strict)),
                ("repeated", json!(phenotype.repeated)),
                ("inverse_normal", json!(phenotype.inverse_normal)),
                ("family", json!(phenotype.family)),
                ("offset_name", json!(phenotype.offset)),
                ("exposure_name", json!(phenotype.exposure)),
                ("id_name", json!(phenotype.id_column)),
                ("missing_code", json!(phenotype.missing_codes)),
                ("covar", name(&phenotype.covariate_table)),
                ("covar_name", json!(phenotype.covariates)),
                ("cat_covar_name", json!(phenotype.categorical)),
                ("group_name", json!(phenotype.groups)),
            ]);
        }
        if let Some(molecular) = self.molecular() {
            settings.extend([
                ("pheno_bed", json!(molecular.file.name)),
                ("pheno_name", json!(molecular.names)),
                ("cis_window", json!(molecular.window)),
                ("nominal", json!(molecular.nominal)),
            ]);
        }
        settings.extend(self.priors.describe());
        settings.retain(|(_, value)| ![Value::Null, json!([]), json!(false)].contains(value));
        settings.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
    }
}
