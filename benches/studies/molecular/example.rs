//! QTLtools' example: 608 genes of chromosome 22 in 358 people, and traits that take their places.

use std::{
    fs,
    path::{Path, PathBuf},
};

use fineloci_linalg::{orthonormal, product};
use fineloci_simulate::Fileset;
use fineloci_tables::TextFile;
use ndarray::{Array1, Array2, Axis};
use rand::{RngExt, seq::IndexedRandom};

use crate::{
    common::{CAUSAL_IN_GENES, Result, qtl_variance},
    sets::traits::{Random, Trait, open},
};

pub const GENES: &str = "genes.50percent.chr22.bed.gz";
pub const COVARIATES: &str = "genes.covariates.pc50.txt.gz";
const WINDOW: u32 = 1_000_000;
/// The columns before the first person's.
const LEADING: usize = 6;

pub struct Example {
    pub folder: PathBuf,
    pub files: Fileset,
    pub genes: Vec<Gene>,
    /// Orthonormal rows, with the intercept.
    covariates: Array2<f64>,
}

#[derive(Clone)]
pub struct Gene {
    pub name: String,
    pub position: u32,
    pub values: Array1<f64>,
    /// Rows.
    pub window: Vec<u32>,
    /// `None` if they are not known.
    pub causal: Option<Vec<u32>>,
}

/// The cells of each line after the header. The example's files all list their people in one order.
fn rows(path: &Path) -> Result<Vec<Vec<String>>> {
    let cells = |line: &str| line.split_whitespace().map(str::to_owned).collect();
    Ok(TextFile::read(path)?.text()?.lines().skip(1).map(cells).collect())
}

fn parsed(cells: &[String]) -> Result<Array1<f64>> {
    cells.iter().map(|it| Ok(it.parse()?)).collect()
}

impl Example {
    pub fn open(folder: PathBuf) -> Result<Self> {
        let files = open(&folder.join("whole"))?;
        let gene = |cells: Vec<String>| {
            let position: u32 = cells[2].parse()?;
            let is_near =
                |row: &u32| files.variants.get(*row as usize).position.abs_diff(position) <= WINDOW;
            let window = files.autosomal.iter().copied().filter(is_near).collect();
            Ok(Gene {
                name: cells[3].clone(),
                position,
                values: parsed(&cells[LEADING..])?,
                window,
                causal: None,
            })
        };
        let genes = rows(&folder.join(GENES))?.into_iter().map(gene).collect::<Result<_>>()?;
        let mut design = Array2::ones((1, files.people.len()));
        for cells in rows(&folder.join(COVARIATES))? {
            design.push_row(parsed(&cells[1..])?.view())?;
        }
        Ok(Self { folder, files, genes, covariates: orthonormal(design.view()) })
    }

    pub fn id(&self, row: u32) -> &str {
        self.files.variants.get(row as usize).id
    }

    /// Each row less the covariates' part.
    pub fn residuals(&self, rows: Array2<f64>) -> Array2<f64> {
        &rows - product(product(rows.view(), self.covariates.t()).view(), self.covariates.view())
    }

    pub fn residual(&self, values: Array1<f64>) -> Array1<f64> {
        self.residuals(values.insert_axis(Axis(0))).remove_axis(Axis(0))
    }

    /// Genetic values alone, and the variance that they should have.
    pub fn genetic(&self, gene: &Gene, random: &mut Random) -> Result<(Trait, f64)> {
        let count = CAUSAL_IN_GENES[random.random_range(0..10)];
        let nearness = |row: &u32| {
            let distance = self.files.variants.get(*row as usize).position.abs_diff(gene.position);
            (5000.0 + f64::from(distance)).recip()
        };
        let causal = gene.window.sample_weighted(random, count, nearness)?.copied().collect();
        let variances = Vec::from_iter((0..count).map(|_| qtl_variance(random.random())));
        let effects = Vec::from_iter(
            variances.iter().map(|it| if random.random() { it.sqrt() } else { -it.sqrt() }),
        );
        Ok((Trait::of_variants(&self.files, causal, &effects)?, variances.iter().sum()))
    }

    /// In tensorQTL's layout.
    pub fn write(&self, genes: &[Gene], path: &Path) -> Result<()> {
        let people = (0..self.files.people.len()).map(|it| self.files.people.id(it).iid);
        let mut text = format!("#chr\tstart\tend\tgene\t{}\n", Vec::from_iter(people).join("\t"));
        for Gene { name, position, values, .. } in genes {
            let values = Vec::from_iter(values.iter().map(f64::to_string)).join("\t");
            text += &format!("chr22\t{}\t{position}\t{name}\t{values}\n", position - 1);
        }
        Ok(fs::write(path, text)?)
    }
}
