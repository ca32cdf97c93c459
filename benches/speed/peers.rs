//! Other programs, each doing its usual association analysis of a binary trait with age and sex.

use std::{env, fs, path::PathBuf, process::Command};

use clap::ValueEnum;

use crate::{Result, cohorts::Cohort, measure::Usage, session::Session};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Peer {
    Plink2,
    Gemma,
    Bolt,
    Ldak,
}

impl Peer {
    pub fn program(self) -> &'static str {
        match self {
            Self::Plink2 => "plink2",
            Self::Gemma => "gemma",
            Self::Bolt => "bolt",
            Self::Ldak => "ldak",
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Plink2 => "plink2 --make-grm-bin, --glm",
            Self::Gemma => "GEMMA -gk, -lmm",
            Self::Bolt => "BOLT-LMM --lmmInfOnly",
            Self::Ldak => "LDAK-KVIK steps 1 and 2",
        }
    }

    pub fn is_installed(self) -> bool {
        env::split_paths(&env::var_os("PATH").unwrap_or_default())
            .any(|folder| folder.join(self.program()).is_file())
    }

    pub fn run(self, session: &Session, cohort: &Cohort) -> Result<Usage> {
        cohort.warm()?;
        let steps = match self {
            Self::Plink2 => vec![plink2_grm(session, cohort), plink2_glm(session, cohort)],
            Self::Gemma => gemma(session, cohort)?,
            Self::Bolt => vec![bolt(session, cohort)],
            Self::Ldak => ldak(session, cohort)?,
        };
        steps.into_iter().try_fold(Usage::default(), |usage, mut step| {
            Ok(usage.then(session.measure(&mut step)?))
        })
    }

    fn command(self, session: &Session, arguments: &str) -> Command {
        let (mut command, threads) = (Command::new(self.program()), session.threads.to_string());
        command
            .args(arguments.split_whitespace())
            .envs([("OMP_NUM_THREADS", &threads), ("OPENBLAS_NUM_THREADS", &threads)]);
        command
    }
}

pub fn plink2(session: &Session, arguments: &str) -> Command {
    let mut command =
        Peer::Plink2.command(session, &format!("{arguments} --threads {}", session.threads));
    command.arg("--out").arg(session.scratch("plink2"));
    command
}

pub fn plink2_grm(session: &Session, cohort: &Cohort) -> Command {
    let mut command = plink2(session, "--make-grm-bin");
    command.arg("--bfile").arg(&cohort.bfile);
    command
}

pub fn plink2_glm(session: &Session, cohort: &Cohort) -> Command {
    let mut command =
        plink2(session, "--glm hide-covar --1 --pheno-name trait --covar-name age,sex");
    // plink2 has threads of its own here. OpenBLAS's would only spin, and multiply the CPU time.
    command.env("OPENBLAS_NUM_THREADS", "1");
    command
        .arg("--bfile")
        .arg(&cohort.bfile)
        .arg("--pheno")
        .arg(cohort.traits())
        .arg("--covar")
        .arg(cohort.traits());
    command
}

fn gemma(session: &Session, cohort: &Cohort) -> Result<Vec<Command>> {
    let values = reshaped(session, cohort, "trait", |[_, _, value, ..]| value.to_owned())?;
    let covariates =
        reshaped(session, cohort, "covariates", |[.., age, sex]| format!("1 {age} {sex}"))?;
    let [kinship, mut tests] = ["-gk 1 -o gemma", "-lmm 1 -o gemma"].map(|arguments| {
        let mut command = Peer::Gemma.command(session, arguments);
        command
            .arg("-bfile")
            .arg(&cohort.bfile)
            .arg("-p")
            .arg(&values)
            .arg("-outdir")
            .arg(session.scratch(""));
        command
    });
    tests.arg("-k").arg(session.scratch("gemma.cXX.txt")).arg("-c").arg(covariates);
    Ok(vec![kinship, tests])
}

fn bolt(session: &Session, cohort: &Cohort) -> Command {
    let arguments = format!(
        "--lmmInfOnly --phenoCol trait --qCovarCol age --covarCol sex --numThreads {}",
        session.threads
    );
    let mut command = Peer::Bolt.command(session, &arguments);
    command.arg("--bfile").arg(&cohort.bfile).arg("--statsFile").arg(session.scratch("bolt.tsv"));
    command.arg("--phenoFile").arg(cohort.traits()).arg("--covarFile").arg(cohort.traits());
    command
}

fn ldak(session: &Session, cohort: &Cohort) -> Result<Vec<Command>> {
    let values =
        reshaped(session, cohort, "trait", |[fid, iid, value, ..]| format!("{fid} {iid} {value}"))?;
    let covariates = reshaped(session, cohort, "covariates", |[fid, iid, _, age, sex]| {
        format!("{fid} {iid} {age} {sex}")
    })?;
    let step = |step: &str| {
        let mut command =
            Peer::Ldak.command(session, &format!("--max-threads {} {step}", session.threads));
        command.arg(session.scratch("ldak")).arg("--bfile").arg(&cohort.bfile);
        command.arg("--pheno").arg(&values).arg("--covar").arg(&covariates);
        command
    };
    Ok(vec![step("--binary YES --kvik-step1"), step("--kvik-step2")])
}

/// A file with no header, and a line made from each person's FID, IID, trait, age and sex.
fn reshaped(
    session: &Session,
    cohort: &Cohort,
    name: &str,
    line: impl Fn([&str; 5]) -> String,
) -> Result<PathBuf> {
    let mut text = String::new();
    for row in fs::read_to_string(cohort.traits())?.lines().skip(1) {
        let cells: Vec<_> = row.split('\t').collect();
        text += &(line(*cells.first_chunk().ok_or("traits.tsv has too few columns")?) + "\n");
    }
    let path = session.scratch(name);
    fs::write(&path, text)?;
    Ok(path)
}
