//! susieR, with its default settings.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{BufWriter, Write},
    path::Path,
};

use fineloci_simulate::Fileset;
use ndarray::{Array1, Array2};

use crate::{
    common::{Result, column, numbers, pips_over},
    lab::Lab,
    score::{Answer, LEAST_PIP, Signal},
    truth::{correlations, dosages},
};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/studies/susie.R");

impl Lab {
    /// On the rows of each region that have a z-score, with the cohort's own LD.
    pub fn susie_rss(
        &self,
        files: &Fileset,
        regions: &[Vec<u32>],
        z: &HashMap<u32, f64>,
    ) -> Result<Answer> {
        let tested =
            |rows: &Vec<u32>| rows.iter().copied().filter(|row| z.contains_key(row)).collect();
        let regions: Vec<_> = regions.iter().map(tested).collect();
        self.run_susie("summary", files, &regions, |_, rows| {
            Ok((rows.iter().map(|row| z[row]).collect(), correlations(files, rows, rows)?))
        })
        .map(|it| it.0)
    }

    /// On the genotypes of a whole file.
    pub fn susie(&self, files: &Fileset, y: &Array1<f64>) -> Result<Answer> {
        let whole = std::slice::from_ref(&files.autosomal);
        Ok(self
            .run_susie("genotypes", files, whole, |_, rows| Ok((y.clone(), dosages(files, rows)?)))?
            .0)
    }

    /// `input` gives what the script reads for a region in this `mode`, given its place and its rows.
    /// Each signal comes with its region's place.
    pub fn run_susie(
        &self,
        mode: &str,
        files: &Fileset,
        regions: &[Vec<u32>],
        input: impl Fn(usize, &[u32]) -> Result<(Array1<f64>, Array2<f64>)>,
    ) -> Result<(Answer, Vec<usize>)> {
        let mut answer = Answer {
            signals: Vec::new(),
            pips: Some(Vec::new()),
            converged: true,
            cpu_seconds: 0.,
        };
        if regions.is_empty() {
            return Ok((answer, Vec::new()));
        }
        let scratch = tempfile::tempdir()?;
        let path = |name| scratch.path().join(name);
        let mut table = String::from("region\tvariant\n");
        let mut values = BufWriter::new(File::create(path("numbers.bin"))?);
        for (region, rows) in regions.iter().enumerate() {
            table.extend(
                rows.iter()
                    .map(|&row| format!("{region}\t{}\n", files.variants.get(row as usize).id)),
            );
            let (vector, matrix) = input(region, rows)?;
            vector
                .iter()
                .chain(&matrix)
                .try_for_each(|value| values.write_all(&value.to_ne_bytes()))?;
        }
        values.flush()?;
        fs::write(path("regions.tsv"), table)?;
        let arguments = format!("{mode} {}", files.people.len());
        answer.cpu_seconds =
            self.execute("Rscript", "", &[("", Path::new(SCRIPT)), (&arguments, scratch.path())])?;

        let sets = path("sets.tsv");
        let members = column(&sets, "variant")?.into_iter().zip(numbers(&sets, "pip")?);
        let members: Vec<_> = column(&sets, "set")?.into_iter().zip(members).collect();
        let signal = |members: &[(String, (String, f64))]| {
            let mut set: Vec<_> = members.iter().map(|(_, member)| member.clone()).collect();
            set.sort_by(|a, b| b.1.total_cmp(&a.1));
            Signal { lead: set[0].0.clone(), set, is_firm: true }
        };
        answer.signals = members.chunk_by(|a, b| a.0 == b.0).map(signal).collect();
        answer.pips = Some(pips_over(LEAST_PIP, &path("pips.tsv"))?);
        let mut places =
            Vec::from_iter(numbers(&sets, "set")?.into_iter().zip(numbers(&sets, "region")?));
        places.dedup();
        Ok((answer, places.into_iter().map(|it| it.1 as usize).collect()))
    }
}
