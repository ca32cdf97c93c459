//! The cases that run on one machine.

use std::process::Command;

use crate::{
    Result,
    cohorts::{Cohort, Shape, Size},
    measure::Usage,
    peers::{self, Peer},
    session::Session,
};

pub struct Case {
    pub name: &'static str,
    pub about: &'static str,
    pub run: fn(&mut Session) -> Result<()>,
}

pub const CASES: &[Case] = &[
    Case {
        name: "small",
        about: "2,772 people x 100,000 variants",
        run: |session| whole(session, Size::Small),
    },
    Case {
        name: "wide",
        about: "2,772 people x 800,000 variants",
        run: |session| whole(session, Size::Wide),
    },
    Case {
        name: "medium",
        about: "21,653 people x 410,854 variants",
        run: |session| whole(session, Size::Medium),
    },
    Case {
        name: "large",
        about: "100,000 people x 500,000 variants",
        run: |session| whole(session, Size::Large),
    },
    Case { name: "count", about: "a count trait", run: count },
    Case { name: "avx2", about: "the AVX2 kernels", run: avx2 },
    Case { name: "missing", about: "5% missing calls", run: missing },
    Case { name: "related", about: "large families from four populations", run: related },
    Case {
        name: "signals",
        about: "200 causal variants, on the medium cohort by default",
        run: signals,
    },
    Case { name: "locus", about: "a locus of 5,000 variants in tight LD", run: locus },
    Case { name: "scan", about: "`scan` beside plink2 --glm", run: scan },
    Case { name: "grm", about: "`grm` beside plink2 --make-grm-bin", run: grm },
    Case {
        name: "simulate",
        about: "`simulate` beside plink2 --dummy, which has no LD",
        run: simulate,
    },
];

fn whole(session: &mut Session, size: Size) -> Result<()> {
    let (ours, shape) = (session.baseline(size)?, size.shape());
    session.judge_usage(ours, shape.yardsticks, Some(shape.megabytes));
    session.judge(
        "wall time / CPU time",
        ours.wall_seconds / ours.cpu_seconds,
        (session.threads > 1).then_some(0.6),
    );
    for &peer in &session.options.peers {
        if peer.is_installed() {
            beside(session, ours, peer.label(), peer.run(session, &session.cohort(size)?)?);
        } else {
            println!("{} is not on PATH", peer.program());
        }
    }
    Ok(())
}

fn beside(session: &Session, ours: Usage, label: &str, theirs: Usage) {
    session.show(label, theirs);
    session.judge("its CPU time / fineloci's", theirs.cpu_seconds / ours.cpu_seconds, None);
}

fn size(session: &Session) -> Size {
    session.options.on.unwrap_or(Size::Small)
}

/// Compares a `run` with the plain one of the same size.
fn variation(
    session: &mut Session,
    size: Size,
    mut run: Command,
    cohort: &Cohort,
    most: Option<f64>,
) -> Result<()> {
    let plain = session.baseline(size)?;
    let varied = session.time("fineloci run, this case", &mut run, Some(cohort))?;
    session.judge(
        &format!("CPU time / that of {}", size.shape().name),
        varied.cpu_seconds / plain.cpu_seconds,
        most,
    );
    Ok(())
}

fn count(session: &mut Session) -> Result<()> {
    let size = size(session);
    let cohort = session.other_trait(
        size,
        "-count",
        &format!("--family count --causal {}", size.shape().causal),
    )?;
    variation(session, size, session.analysis("run --family count", &cohort), &cohort, Some(1.5))
}

fn avx2(session: &mut Session) -> Result<()> {
    let cohort = session.cohort(size(session))?;
    let mut run = session.analysis("run", &cohort);
    run.env("FINELOCI_KERNELS", "avx2");
    variation(session, size(session), run, &cohort, Some(2.5))
}

fn missing(session: &mut Session) -> Result<()> {
    let cohort = session.other_genotypes(size(session), "-missing", "--missing-rate 0.05")?;
    // The default filter would drop half of these variants, and so flatter the time.
    variation(session, size(session), session.analysis("run --geno 0.1", &cohort), &cohort, None)
}

fn related(session: &mut Session) -> Result<()> {
    let families = session.shape(size(session)).samples / 10;
    let arguments = format!("--families {families} --children 8 --populations 4 --fst 0.05");
    let cohort = session.other_genotypes(size(session), "-related", &arguments)?;
    variation(session, size(session), session.analysis("run", &cohort), &cohort, None)
}

fn signals(session: &mut Session) -> Result<()> {
    let size = session.options.on.unwrap_or(Size::Medium);
    let cohort = session.other_trait(size, "-signals", "--causal 200")?;
    variation(session, size, session.analysis("run", &cohort), &cohort, None)
}

fn locus(session: &mut Session) -> Result<()> {
    let cohort = session.with_tight_locus(size(session))?;
    variation(session, size(session), session.analysis("run", &cohort), &cohort, None)
}

fn scan(session: &mut Session) -> Result<()> {
    let cohort = session.cohort(size(session))?;
    let ours =
        session.time("fineloci scan", &mut session.analysis("scan", &cohort), Some(&cohort))?;
    beside_plink2(session, ours, "plink2 --glm", peers::plink2_glm(session, &cohort))
}

fn grm(session: &mut Session) -> Result<()> {
    let cohort = session.cohort(size(session))?;
    // As plink2 does, take every variant.
    let mut grm = session.fineloci("grm --kinship-variants all");
    let ours =
        session.time("fineloci grm", grm.arg("--bfile").arg(&cohort.bfile), Some(&cohort))?;
    beside_plink2(session, ours, "plink2 --make-grm-bin", peers::plink2_grm(session, &cohort))
}

fn simulate(session: &mut Session) -> Result<()> {
    let Shape { samples, variants, causal, .. } = session.shape(size(session));
    let mut simulate = session
        .fineloci(&format!("simulate --samples {samples} --variants {variants} --causal {causal}"));
    let ours = session.time("fineloci simulate", &mut simulate, None)?;
    session.judge(
        "billion genotypes a CPU second",
        (samples * variants) as f64 / 1e9 / ours.cpu_seconds,
        None,
    );
    let dummy = peers::plink2(session, &format!("--dummy {samples} {variants} acgt --make-bed"));
    beside_plink2(session, ours, "plink2 --dummy", dummy)
}

fn beside_plink2(session: &Session, ours: Usage, label: &str, mut command: Command) -> Result<()> {
    if Peer::Plink2.is_installed() {
        beside(session, ours, label, session.measure(&mut command)?);
    }
    Ok(())
}
