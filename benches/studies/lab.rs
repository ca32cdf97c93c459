//! Makes cohorts and traits, keeps them between runs, and runs fineloci on them.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use fineloci_simulate::{ANNOTATION_FILE, Fileset, SHUFFLED_FILE};
use fineloci_tables::PlinkPaths;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    common::{
        PIPS_FILE, Result,
        cache::{cached, unpack_example},
        column,
        measure::Process,
        numbers, pips_over,
    },
    designs::{Cohort, Design, Source},
    score::{Answer, LEAST_PIP, Signal},
};

/// Makes every cohort and trait, whichever binary is studied.
const SIMULATOR: &str = env!("CARGO_BIN_EXE_fineloci");
/// The most people whose kinship `run` may store as a matrix.
const MAX_STORED: usize = 8192;
/// A firm signal's least probability, and its set's least r² to the lead: SuSiE's purity of 0.5, squared.
const FIRM_PROBABILITY: f64 = 0.9;
const FIRM_R2: f64 = 0.25;

pub struct Lab {
    pub cache: PathBuf,
    /// The folder of GEMMA's examples.
    pub examples: PathBuf,
    pub binary: PathBuf,
    pub threads: usize,
    pub seed: u64,
    /// Whether result folders stay beside their traits.
    pub keep: bool,
    /// Whether a cohort's kinship is built once, for all of its traits.
    pub share_kinship: bool,
}

/// How a trait is analysed.
#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Calibrated,
    Published,
    /// With the annotation that is rich in causal variants.
    Annotated,
    /// With one that is not.
    Shuffled,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Calibrated => "calibrated",
            Self::Published => "published",
            Self::Annotated => "annotated",
            Self::Shuffled => "shuffled",
        }
    }
}

/// One trait, and the genotypes that it is on.
pub struct Replicate {
    pub folder: PathBuf,
    pub bfile: PathBuf,
    pub files: Fileset,
    pub is_count: bool,
    pub summary: Value,
}

impl Replicate {
    pub fn traits(&self) -> PathBuf {
        self.folder.join("traits.tsv")
    }

    /// Works something out once for this trait.
    pub fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let path = self.folder.join(name);
        if let Some(value) =
            fs::read(&path).ok().and_then(|text| serde_json::from_slice(&text).ok())
        {
            return Ok(value);
        }
        let value = work()?;
        fs::write(path, serde_json::to_vec_pretty(&value)?)?;
        Ok(value)
    }
}

fn summary(folder: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(folder.join("summary.json"))?)?)
}

impl Lab {
    /// Runs a program on arguments that are split at spaces and on flags with paths; gives its CPU seconds.
    pub fn execute(
        &self,
        program: impl AsRef<Path>,
        arguments: &str,
        paths: &[(&str, &Path)],
    ) -> Result<f64> {
        let (mut command, threads) = (Command::new(program.as_ref()), self.threads.to_string());
        command
            .args(arguments.split_whitespace())
            .envs([("FINELOCI_THREADS", &threads), ("OPENBLAS_NUM_THREADS", &threads)]);
        for (flag, path) in paths {
            command.args(flag.split_whitespace()).arg(path);
        }
        let log = tempfile::NamedTempFile::new()?;
        Ok(Process::start(&mut command, log.path())?.finish()?.cpu_seconds)
    }

    fn example(&self, name: &str) -> Result<PathBuf> {
        unpack_example(&self.examples, name, &self.cache.join("cohorts").join(name))
    }

    /// Simulates genotypes and a trait on them.
    pub fn simulate(&self, source: Source, arguments: &str, folder: &Path) -> Result<PathBuf> {
        let arguments = format!("simulate {arguments}");
        cached(folder, &arguments, || {
            let donors =
                matches!(source, Source::Mosaic).then(|| self.example("HLC")).transpose()?;
            let mut paths = vec![("--out", folder)];
            paths.extend(donors.as_deref().map(|donors| ("--mosaic-of", donors)));
            self.execute(SIMULATOR, &arguments, &paths).map(drop)
        })?;
        Ok(folder.join("cohort"))
    }

    fn shared_cohort(&self, cohort: Cohort) -> Result<PathBuf> {
        let arguments = format!("{} --causal 0", cohort.arguments);
        self.simulate(cohort.source, &arguments, &self.cache.join("cohorts").join(cohort.name))
    }

    /// Where one of a design's traits is kept, and its seed.
    pub fn place(&self, name: &str, number: usize) -> (PathBuf, u64) {
        let folder = self.cache.join(format!("seed-{}/{name}/{number}", self.seed));
        (folder, xxh3_64(format!("{} {name} {number}", self.seed).as_bytes()))
    }

    pub fn replicate(&self, design: &Design, number: usize) -> Result<Replicate> {
        let Design { name, cohort, .. } = *design;
        let (folder, seed) = self.place(name, number);
        let arguments = format!("{} --seed {seed}", design.arguments);
        // Only genotypes that are simulated with the trait have known populations.
        let bfile = if arguments.contains("--population-effect") {
            self.simulate(cohort.source, &format!("{} {arguments}", cohort.arguments), &folder)?
        } else {
            let bfile = match cohort.source {
                Source::Mice => self.example("mouse_hs1940")?,
                _ => self.shared_cohort(cohort)?,
            };
            cached(&folder, &format!("{} {arguments}", cohort.arguments), || {
                let paths = [("--bfile", &*bfile), ("--out", &folder)];
                self.execute(SIMULATOR, &format!("simulate {arguments}"), &paths).map(drop)
            })?;
            design.seen.map_or(Ok(bfile), |seen| self.shared_cohort(seen))?
        };
        let (files, summary) = (Fileset::open(&PlinkPaths::new(&bfile), None)?, summary(&folder)?);
        let is_count = summary["settings"]["trait"]["family"] == "count";
        Ok(Replicate { folder, bfile, files, is_count, summary })
    }

    /// The kinship that `run` would build, where several traits can share it.
    fn shared_kinship(&self, design: &Design, replicate: &Replicate) -> Result<Option<PathBuf>> {
        let is_shared = self.share_kinship && !replicate.bfile.starts_with(&replicate.folder);
        if !is_shared || replicate.files.people.len() > MAX_STORED {
            return Ok(None);
        }
        let (folder, arguments) =
            (replicate.bfile.with_file_name("grm"), format!("grm {}", design.analysis));
        cached(&folder, &arguments, || {
            let paths = [("--bfile", &*replicate.bfile), ("--out", &folder)];
            self.execute(SIMULATOR, &arguments, &paths).map(drop)
        })?;
        Ok(Some(folder.join("kinship")))
    }

    pub fn fine_map(
        &self,
        design: &Design,
        replicate: &Replicate,
        method: Method,
    ) -> Result<Answer> {
        // An overdispersed count may well be 997, which could otherwise be a code for no value.
        let arguments = format!(
            "--covar-name age,sex --missing-code NA --selection {} --family {} {}",
            if method == Method::Published { "published" } else { "calibrated" },
            if replicate.is_count { "count" } else { "binary" },
            design.analysis
        );
        let kinship = self.shared_kinship(design, replicate)?;
        let annotation = match method {
            Method::Annotated => Some(replicate.folder.join(ANNOTATION_FILE)),
            Method::Shuffled => Some(replicate.folder.join(SHUFFLED_FILE)),
            Method::Calibrated | Method::Published => None,
        };
        let mut paths = Vec::from_iter(kinship.as_deref().map(|kinship| ("--grm", kinship)));
        paths.extend(annotation.as_deref().map(|annotation| ("--annot", annotation)));
        self.analyse(replicate, method.name(), &arguments, &paths)
    }

    /// `run`, with further arguments. A binary's answers are kept, so that a study can be resumed or given more traits.
    pub fn analyse(
        &self,
        replicate: &Replicate,
        name: &str,
        arguments: &str,
        paths: &[(&str, &Path)],
    ) -> Result<Answer> {
        let built = fs::metadata(&self.binary)?.modified()?;
        let run = (&self.binary, built, arguments, paths, self.threads, self.keep);
        let key = xxh3_64(format!("{run:?}").as_bytes());
        replicate.remembered(&format!("{name}-{key:x}.json"), || {
            let (traits, out) = (replicate.traits(), replicate.folder.join(name));
            let usual = [("--bfile", &*replicate.bfile), ("--pheno", &traits), ("--out", &out)];
            let arguments = format!("run --pheno-name trait --overwrite {arguments}");
            let cpu_seconds = self.execute(&self.binary, &arguments, &[&usual, paths].concat())?;
            let answer = answer(&out, cpu_seconds)?;
            if !self.keep {
                fs::remove_dir_all(out)?;
            }
            Ok(answer)
        })
    }
}

/// For each signal of a result folder.
pub fn are_firm(out: &Path) -> Result<Vec<bool>> {
    let table = out.join("signals.tsv");
    let each = numbers(&table, "probability")?.into_iter().zip(numbers(&table, "set_min_r2")?);
    Ok(each.map(|(probability, r2)| probability >= FIRM_PROBABILITY && r2 >= FIRM_R2).collect())
}

/// Reads a result folder.
fn answer(out: &Path, cpu_seconds: f64) -> Result<Answer> {
    let table = out.join("signals.tsv");
    let signal = |(lead, is_firm)| Signal { lead, set: Vec::new(), is_firm };
    let mut signals: Vec<_> =
        column(&table, "variant")?.into_iter().zip(are_firm(out)?).map(signal).collect();
    let sets = out.join("credible_sets.tsv");
    let members = column(&sets, "variant")?.into_iter().zip(numbers(&sets, "pip")?);
    for (signal, member) in numbers(&sets, "signal")?.into_iter().zip(members) {
        signals[signal as usize - 1].set.push(member);
    }
    let pips = out.join(PIPS_FILE);
    let pips = pips.exists().then(|| pips_over(LEAST_PIP, &pips)).transpose()?;
    Ok(Answer { signals, pips, converged: summary(out)?["converged"] == true, cpu_seconds })
}
