//! Traits that `simulate` cannot express.

use std::{
    fs,
    path::{Path, PathBuf},
};

use fineloci_simulate::Fileset;
use fineloci_tables::PlinkPaths;
use ndarray::Array1;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{
    common::{Result, cache::cached, column},
    lab::{Lab, Replicate},
    relatedness::is_common,
    truth::dosages,
};

pub type Random = Xoshiro256PlusPlus;

pub struct Trait {
    pub values: Array1<f64>,
    /// Rows, in genome order.
    pub causal: Vec<u32>,
    /// Rows that the analysis must do without.
    pub left_out: Vec<u32>,
    /// Rows that stand in for causal variants among those.
    pub proxies: Vec<u32>,
}

/// The variants that make a set true.
pub struct Truth {
    pub causal: Vec<String>,
    pub proxies: Vec<String>,
}

pub fn open(bfile: &Path) -> Result<Fileset> {
    Ok(Fileset::open(&PlinkPaths::new(bfile), None)?)
}

/// The rows that pass `run`'s filter of frequency.
pub fn common_rows(files: &Fileset) -> Result<Vec<u32>> {
    let mut common = Vec::new();
    for rows in files.autosomal.chunks(1024) {
        let block = files.genotypes.block(rows)?;
        let counted = rows.iter().zip(block.counts());
        common.extend(counted.filter(|(_, counts)| is_common(**counts)).map(|(row, _)| row));
    }
    Ok(common)
}

pub fn normal(random: &mut Random) -> f64 {
    random.sample(StandardNormal)
}

impl Trait {
    /// Only the genetic values so far, from these effects on standardised variants, which are drawn at random.
    pub fn genetic(files: &Fileset, effects: &[f64], random: &mut Random) -> Result<Self> {
        let mut causal: Vec<_> =
            common_rows(files)?.sample(random, effects.len()).copied().collect();
        causal.sort_unstable();
        Self::of_variants(files, causal, effects)
    }

    pub fn of_variants(files: &Fileset, causal: Vec<u32>, effects: &[f64]) -> Result<Self> {
        let mut values = Array1::zeros(files.people.len());
        for (&row, effect) in causal.iter().zip(effects) {
            let calls = dosages(files, &[row])?;
            values.scaled_add(effect / calls.std(0.), &calls.row(0));
        }
        Ok(Self { values, causal, left_out: Vec::new(), proxies: Vec::new() })
    }

    pub fn add_noise(&mut self, variance: f64, random: &mut Random) {
        self.values.mapv_inplace(|value| value + variance.sqrt() * normal(random));
    }

    fn write(&self, replicate: &Replicate) -> Result<()> {
        let Replicate { files, folder, .. } = replicate;
        let line = |(person, value)| format!("{}\t{value:.6}\n", files.people.id(person).iid);
        let lines: String = self.values.iter().enumerate().map(line).collect();
        fs::write(replicate.traits(), format!("IID\ttrait\n{lines}"))?;
        let list = |rows: &[u32]| -> String {
            rows.iter().map(|&row| format!("{}\n", files.variants.get(row as usize).id)).collect()
        };
        fs::write(folder.join("truth.tsv"), format!("variant\n{}", list(&self.causal)))?;
        fs::write(folder.join("proxies.tsv"), format!("variant\n{}", list(&self.proxies)))?;
        if !self.left_out.is_empty() {
            fs::write(replicate.left_out_list(), list(&self.left_out))?;
        }
        Ok(())
    }
}

impl Replicate {
    /// Absent where no variant is left out.
    pub fn left_out_list(&self) -> PathBuf {
        self.folder.join("left_out.txt")
    }
}

impl Lab {
    /// One of a design's traits, to be analysed with `bfile`. It is drawn anew only if `stamp` has changed.
    pub fn drawn(
        &self,
        (name, number): (&str, usize),
        bfile: PathBuf,
        stamp: &str,
        draw: impl FnOnce(&mut Random) -> Result<Trait>,
    ) -> Result<(Replicate, Truth)> {
        let ((folder, seed), files) = (self.place(name, number), open(&bfile)?);
        let replicate =
            Replicate { folder, bfile, files, is_count: false, summary: Default::default() };
        cached(&replicate.folder, stamp, || {
            draw(&mut Random::seed_from_u64(seed))?.write(&replicate)
        })?;
        let listed = |name| column(&replicate.folder.join(name), "variant");
        let truth = Truth { causal: listed("truth.tsv")?, proxies: listed("proxies.tsv")? };
        Ok((replicate, truth))
    }
}
