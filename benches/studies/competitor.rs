//! GEMMA, then SuSiE-RSS in a window around each variant that passes Bonferroni's 5%.

use std::{
    collections::HashMap,
    fs,
    path::{Path, PathBuf},
};

use fineloci_genotypes::{Columns, Imputation};
use fineloci_simulate::Fileset;
use ndarray::{Array1, Axis};

use crate::{
    common::{Result, cache::cached, column, numbers},
    glm::fitted,
    lab::{Lab, Replicate},
    relatedness::is_common,
    score::Answer,
    truth::{Truth, stacked},
};

/// Names, and bases on each side of a hit.
pub const WINDOWS: [(&str, u32); 2] = [("SuSiE-RSS 10 kb", 5_000), ("SuSiE-RSS 1 Mb", 500_000)];
/// GEMMA tests only the windows around variants that reach this z in a plain regression.
const PROMISING_Z: f64 = 4.2;
/// With more people GEMMA's mixed model takes hours, and its linear model with genomic control stands in.
const MAX_FOR_MIXED_MODEL: usize = 5_000;
/// The median of a chi-square with one degree of freedom.
const NULL_MEDIAN: f64 = 0.454_936;

impl Lab {
    /// One answer for each of [`WINDOWS`].
    pub fn compete(&self, replicate: &Replicate, truth: &Truth) -> Result<Vec<Answer>> {
        replicate.remembered("competitor.json", || {
            let scratch = tempfile::tempdir()?;
            let (z, hits, gemma_seconds) = self.gemma(replicate, truth, scratch.path())?;
            let answer = |&(_, reach): &(&str, u32)| {
                let regions = regions(replicate, &hits, reach);
                let answer = self.susie_rss(&replicate.files, &regions, &z)?;
                Ok(Answer { cpu_seconds: gemma_seconds + answer.cpu_seconds, ..answer })
            };
            WINDOWS.iter().map(answer).collect()
        })
    }

    /// The z-scores by row, the significant rows, and the CPU seconds.
    fn gemma(
        &self,
        replicate: &Replicate,
        truth: &Truth,
        scratch: &Path,
    ) -> Result<(HashMap<u32, f64>, Vec<u32>, f64)> {
        let (y, covariates) = (replicate.values("trait")?, stacked(&replicate.covariates()?)?);
        let residuals = &y - &fitted(&covariates, &Array1::ones(y.len()), y.view())?;
        let residuals = &residuals / residuals.std(0.);
        let plain = plain_z(&replicate.files, &replicate.files.autosomal, residuals)?;
        let promising: Vec<_> =
            plain.iter().filter(|(_, z)| z.abs() > PROMISING_Z).map(|(row, _)| *row).collect();
        if promising.is_empty() {
            return Ok(Default::default());
        }
        let [values, terms, wanted] =
            ["trait", "covariates", "variants"].map(|name| scratch.join(name));
        fs::write(&values, y.iter().map(|value| format!("{value}\n")).collect::<String>())?;
        let line =
            |person: usize| format!("1 {} {}\n", covariates[[1, person]], covariates[[2, person]]);
        fs::write(&terms, (0..y.len()).map(line).collect::<String>())?;
        let rows = regions(replicate, &promising, WINDOWS[1].1).concat();
        let id = |&row: &u32| format!("{}\n", replicate.files.variants.get(row as usize).id);
        fs::write(&wanted, rows.iter().map(id).collect::<String>())?;

        let paths = [
            ("-bfile", &*replicate.bfile),
            ("-p", &values),
            ("-c", &terms),
            ("-snps", &wanted),
            ("-outdir", scratch),
        ];
        let (seconds, inflation) = if y.len() <= MAX_FOR_MIXED_MODEL {
            let [d, u] = self.spectrum(replicate, &values)?;
            (
                self.execute("gemma", "-lmm 1", &[&paths[..], &[("-d", &d), ("-u", &u)]].concat())?,
                1.,
            )
        } else {
            let mut squares: Vec<_> = plain.iter().map(|(_, z)| z * z).collect();
            let median = *squares.select_nth_unstable_by(plain.len() / 2, f64::total_cmp).1;
            (self.execute("gemma", "-lm 1", &paths)?, (median / NULL_MEDIAN).max(1.))
        };
        let table = scratch.join("result.assoc.txt");
        let effects = numbers(&table, "beta")?.into_iter().zip(numbers(&table, "se")?);
        let (mut z, mut hits) = (HashMap::new(), Vec::new());
        for (id, (beta, error)) in column(&table, "rs")?.iter().zip(effects) {
            let (row, value) = (truth.row(id)?, beta / error / inflation.sqrt());
            if value.is_finite() {
                z.insert(row, value);
            }
            if libm::erfc(value.abs() / 2f64.sqrt()) < 0.05 / plain.len() as f64 {
                hits.push(row);
            }
        }
        Ok((z, hits, seconds))
    }

    /// GEMMA's eigenvalues and eigenvectors of its own kinship, made once for a cohort.
    fn spectrum(&self, replicate: &Replicate, values: &Path) -> Result<[PathBuf; 2]> {
        let folder = replicate.bfile.with_file_name("gemma");
        cached(&folder, "-gk 2", || {
            let paths = [("-bfile", &*replicate.bfile), ("-p", values), ("-outdir", &folder)];
            let kinship = folder.join("result.sXX.txt");
            self.execute("gemma", "-gk 2", &paths)?;
            self.execute("gemma", "-eigen", &[&paths[..], &[("-k", &kinship)]].concat())?;
            Ok(fs::remove_file(kinship)?)
        })?;
        Ok(["D", "U"].map(|part| folder.join(format!("result.eigen{part}.txt"))))
    }
}

/// Each common variant's row, and its score against `residuals` of unit variance.
pub fn plain_z(files: &Fileset, rows: &[u32], residuals: Array1<f64>) -> Result<Vec<(u32, f64)>> {
    let (column, mut z) =
        (Columns::from_rows(residuals.insert_axis(Axis(0)).view(), 2), Vec::new());
    for rows in rows.chunks(1024) {
        let block = files.genotypes.block(rows)?;
        let scores = block.centred(Imputation::Rounded).project(&column);
        for ((&row, counts), score) in rows.iter().zip(block.counts()).zip(scores) {
            if is_common(*counts) {
                z.push((row, score / counts.sum_of_squares().sqrt()));
            }
        }
    }
    Ok(z)
}

/// The rows within `reach` of a hit. Windows that share a variant are one region.
fn regions(replicate: &Replicate, hits: &[u32], reach: u32) -> Vec<Vec<u32>> {
    let variant = |row: u32| replicate.files.variants.get(row as usize);
    let (mut regions, mut previous) = (Vec::<Vec<u32>>::new(), Vec::new());
    let hits: Vec<_> = hits.iter().map(|&row| variant(row)).collect();
    for &row in &replicate.files.autosomal {
        let here = variant(row);
        let is_near = |&hit: &usize| {
            hits[hit].position.abs_diff(here.position) <= reach
                && hits[hit].chromosome == here.chromosome
        };
        let near: Vec<_> = (0..hits.len()).filter(is_near).collect();
        match regions.last_mut() {
            Some(region) if near.iter().any(|hit| previous.contains(hit)) => region.push(row),
            _ if !near.is_empty() => regions.push(vec![row]),
            _ => {}
        }
        previous = near;
    }
    regions
}
