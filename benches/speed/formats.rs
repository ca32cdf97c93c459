//! The cases that read PGEN, BGEN, VCF and BCF, all as plink2 writes them.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    process::Command,
};

use fineloci_simulate::Fileset;
use fineloci_tables::PlinkPaths;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    Result,
    cases::Case,
    cohorts::{Cohort, Size},
    measure::Usage,
    peers,
    session::Session,
};

pub const CASES: &[Case] = &[
    Case {
        name: "pgen",
        about: "hard calls from PGEN, on the medium cohort by default",
        run: pgen,
    },
    Case {
        name: "formats",
        about: "hard calls from each format, beside plink2 --freq",
        run: formats,
    },
    Case { name: "dosages", about: "dosages from each format, beside plink2 --freq", run: dosages },
    Case { name: "traits", about: "ten traits from 8-bit BGEN dosages", run: traits },
    Case { name: "score", about: "`score` from each format, beside plink2 --score", run: score },
];

struct Format {
    name: &'static str,
    /// How plink2 writes it, and the ending that it gives the file.
    export: &'static str,
    ending: &'static str,
    /// The flag that fineloci and plink2 read it with, and what plink2 needs after the file's name.
    flag: &'static str,
    import: &'static str,
}

const PGEN: Format =
    Format { name: "pgen", export: "--make-pgen", ending: "pgen", flag: "--pfile", import: "" };
const BGEN: Format = Format {
    name: "bgen-zlib",
    export: "--export bgen-1.2 bits=8 id-paste=iid",
    ending: "bgen",
    flag: "--bgen",
    import: "ref-last",
};
const ZSTD: Format =
    Format { name: "bgen-zstd", export: "--export bgen-1.3 bits=8 id-paste=iid", ..BGEN };
const VCF: Format = Format {
    name: "vcf",
    export: "--export vcf bgz id-paste=iid",
    ending: "vcf.gz",
    flag: "--vcf",
    import: "dosage=DS",
};
const BCF: Format = Format {
    name: "bcf",
    export: "--export bcf id-paste=iid",
    ending: "bcf",
    flag: "--bcf",
    ..VCF
};
const VCF_DOSAGES: Format = Format { export: "--export vcf bgz id-paste=iid vcf-dosage=DS", ..VCF };

const BED: Format =
    Format { name: "bed", export: "--make-bed", ending: "bed", flag: "--bfile", import: "" };

impl Format {
    fn give_to_plink2<'a>(&self, plink2: &'a mut Command, file: &Path) -> &'a mut Command {
        let name = if self.import.is_empty() { file.with_extension("") } else { file.to_owned() };
        plink2.arg(self.flag).arg(name).args(self.import.split_whitespace())
    }
}

/// The cohort in another format, made once and kept in its folder.
fn exported(session: &Session, cohort: &Cohort, format: &Format, imputed: bool) -> Result<PathBuf> {
    let prefix =
        cohort.folder.join(format!("{}{}", if imputed { "imputed-" } else { "" }, format.name));
    let (file, done) = (prefix.with_extension(format.ending), prefix.with_extension("done"));
    let made = |path: &Path| path.metadata().and_then(|it| it.modified()).ok();
    if made(&done) < made(&cohort.traits()) {
        println!("making {}", file.display());
        let calls =
            if imputed { impute(session, cohort)? } else { cohort.bfile.with_extension("bed") };
        let mut export = Command::new("plink2");
        export.args(format.export.split(' ')).args(["--threads", &session.threads.to_string()]);
        export.arg("--pgen").arg(calls).arg("--out").arg(prefix);
        export.arg("--pvar").arg(cohort.bfile.with_extension("bim"));
        session.measure(export.arg("--psam").arg(cohort.bfile.with_extension("fam")))?;
        File::create(done)?;
    }
    io::copy(&mut File::open(&file)?, &mut io::sink())?;
    Ok(file)
}

/// A fixed-width PGEN in which one call in five has moved towards one allele, most by very little.
fn impute(session: &Session, cohort: &Cohort) -> Result<PathBuf> {
    let name = cohort.folder.file_name().unwrap_or_default().display();
    let path = session.scratch(&format!("{name}-imputed.pgen"));
    if path.exists() {
        return Ok(path);
    }
    let Fileset { people, variants, genotypes, .. } =
        Fileset::open(&PlinkPaths::new(&cohort.bfile), None)?;
    let mut file = BufWriter::new(File::create(&path)?);
    let counts = [variants.len(), people.len()].map(|count| (count as u32).to_le_bytes());
    file.write_all(&[&[0x6c, 0x1b, 3], counts.as_flattened(), &[0x40]].concat())?;
    for variant in 0..variants.len() as u32 {
        let (mut calls, mut dosages) = (vec![0; people.len().div_ceil(4)], Vec::new());
        for (person, call) in genotypes.block(&[variant])?.dosages(0).enumerate() {
            let draw = xxh3_64(&(u64::from(variant) << 32 | person as u64).to_le_bytes());
            let doubt = if draw.is_multiple_of(5) { (draw >> 56).pow(3) >> 11 } else { 0 };
            calls[person / 4] |= call.map_or(3, |call| call as u8) << (person % 4 * 2);
            dosages.extend(
                call.map_or(u16::MAX, |it| (it as u16 * 16384).abs_diff(doubt as u16))
                    .to_le_bytes(),
            );
        }
        file.write_all(&[calls, dosages].concat())?;
    }
    file.flush()?;
    Ok(path)
}

/// CPU seconds of some phases of the result in `folder`.
fn seconds(folder: &Path, phases: &[&str]) -> Result<f64> {
    let summary: Value = serde_json::from_slice(&fs::read(folder.join("summary.json"))?)?;
    Ok(phases.iter().filter_map(|&it| summary["timings"][it]["cpu_seconds"].as_f64()).sum())
}

/// Runs fineloci on a cohort's genotypes in one format, and returns its first pass too.
fn run(session: &Session, cohort: &Cohort, flag: &str, file: &Path) -> Result<(Usage, f64)> {
    let out = session.scratch("formats");
    let mut run = session.fineloci("run --pheno-name trait --covar-name age,sex --overwrite");
    run.arg(flag).arg(file).arg("--pheno").arg(cohort.traits()).arg("--out").arg(&out);
    let usage = session.measure(&mut run)?;
    session.show(&format!("run, {}", file.file_name().unwrap_or_default().display()), usage);
    Ok((usage, seconds(&out, &["read", "count"])?))
}

/// Each format beside the `.bed`, and its first pass beside plink2's.
fn compare(session: &Session, default: Size, formats: &[Format], imputed: bool) -> Result<()> {
    let cohort = session.cohort(session.options.on.unwrap_or(default))?;
    cohort.warm()?;
    let (bed, bed_pass) = run(session, &cohort, "--bfile", &cohort.bfile.with_extension("bed"))?;
    for format in formats {
        let file = exported(session, &cohort, format, imputed)?;
        let (ours, pass) = run(session, &cohort, format.flag, &file)?;
        let mut freq = peers::plink2(session, "--freq");
        let theirs = session.measure(format.give_to_plink2(&mut freq, &file))?;
        let most = |applies: bool, most| applies.then_some(most);
        session.judge("MB in the file", file.metadata()?.len() as f64 / 1e6, None);
        let whole = ours.cpu_seconds / bed.cpu_seconds;
        session.judge(
            "CPU time / that of the .bed",
            whole,
            most(!imputed && format.flag == PGEN.flag, 1.3),
        );
        let later = (ours.cpu_seconds - pass) / (bed.cpu_seconds - bed_pass);
        session.judge("the same, after the first pass", later, most(!imputed, 1.2));
        session.judge("CPU seconds of the first pass", pass, None);
        session.judge(
            "those / plink2 --freq's",
            pass / theirs.cpu_seconds,
            most(format.flag == BGEN.flag, 1.0),
        );
    }
    Ok(())
}

/// A weight on every variant, and on one in a hundred.
fn score(session: &mut Session) -> Result<()> {
    let cohort = session.cohort(session.options.on.unwrap_or(Size::Small))?;
    let (bim, weights) =
        (fs::read_to_string(cohort.bfile.with_extension("bim"))?, session.scratch("weights.tsv"));
    let line = |line: &str| {
        let (cells, weight) = (Vec::from_iter(line.split('\t')), xxh3_64(line.as_bytes()) as i32);
        format!(
            "{}\t{}\t{:.5e}\t{}\t{}\t{}\n",
            cells[1],
            cells[4],
            f64::from(weight) * 1e-12,
            cells[0],
            cells[3],
            cells[5]
        )
    };
    let formats = [(BED, false), (PGEN, false), (PGEN, true), (BGEN, true), (VCF, false)];
    // The others take long to write for a larger cohort.
    for (format, imputed) in
        formats.iter().take(if session.options.on.is_some() { 2 } else { formats.len() })
    {
        let file = exported(session, &cohort, format, *imputed)?;
        for step in [1, 100] {
            let rows = String::from_iter(bim.lines().step_by(step).map(line));
            fs::write(
                &weights,
                format!(
                    "variant\teffect_allele\tweight\tchromosome\tposition\tother_allele\n{rows}"
                ),
            )?;
            let mut ours = session.fineloci("score --overwrite");
            ours.arg(format.flag)
                .arg(&file)
                .arg("--weights")
                .arg(&weights)
                .arg("--out")
                .arg(session.scratch("scores"));
            let mut theirs = peers::plink2(session, "");
            format
                .give_to_plink2(&mut theirs, &file)
                .arg("--score")
                .arg(&weights)
                .args(["1", "2", "3", "header"]);
            let [ours, theirs] = [session.measure(&mut ours)?, session.measure(&mut theirs)?];
            session.show(
                &format!("{}, 1 in {step}", file.file_name().unwrap_or_default().display()),
                ours,
            );
            session.show("plink2 --score", theirs);
            session.judge(
                "wall time / plink2's",
                ours.wall_seconds / theirs.wall_seconds,
                Some(1.0),
            );
        }
    }
    Ok(())
}

fn pgen(session: &mut Session) -> Result<()> {
    compare(session, Size::Medium, &[PGEN], false)
}

fn formats(session: &mut Session) -> Result<()> {
    compare(session, Size::Small, &[PGEN, BGEN, VCF, BCF], false)
}

fn dosages(session: &mut Session) -> Result<()> {
    compare(session, Size::Small, &[PGEN, BGEN, ZSTD, VCF_DOSAGES], true)
}

/// Each trait lacks its own twentieth of the people.
fn traits(session: &mut Session) -> Result<()> {
    const TRAITS: usize = 10;
    let size = session.options.on.unwrap_or(Size::Small);
    let cohort = session.cohort(size)?;
    let file = exported(session, &cohort, &BGEN, true)?;
    let table = crate::phenome::traits(session, &cohort, TRAITS, "--causal 10")?;
    let out = session.scratch("ten");
    let mut run = session.fineloci(&format!("run --pheno-name t{{1:{TRAITS}}}"));
    run.arg("--bgen").arg(file).arg("--pheno").arg(table).arg("--out").arg(&out);
    session.show("fineloci run, ten traits", session.measure(&mut run)?);
    for phase in ["count", "kinship"] {
        let of = |number| seconds(&out.join(format!("t{number}")), &[phase]);
        let later = (2..=TRAITS).map(of).sum::<Result<f64>>()? / (TRAITS - 1) as f64;
        session.judge(&format!("CPU s in {phase}, first trait"), of(1)?, None);
        session.judge("and of each later one, on average", later, None);
    }
    Ok(())
}
