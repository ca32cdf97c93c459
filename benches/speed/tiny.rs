//! Small inputs, each beside a larger one that should not be quicker.

use crate::{
    Result, cases::Case, cohorts::Size, common::cache::unpack_example, measure::Usage,
    session::Session,
};

pub const CASES: &[Case] = &[Case {
    name: "tiny",
    about: "500 people, 2,000 variants and the mice, beside larger cohorts",
    run: tiny,
}];

/// Such short runs are noisy.
const MOST_FOR_NEAR_TWINS: f64 = 1.5;

fn tiny(session: &mut Session) -> Result<()> {
    // The solver may change at either size.
    for people in [200, 500] {
        let fewer = simulated(session, people, 20_000)?.cpu_seconds;
        let more = simulated(session, people + 1, 20_000)?.cpu_seconds;
        let what = format!("CPU time of {people} / that of {}", people + 1);
        session.judge(&what, fewer / more, Some(MOST_FOR_NEAR_TWINS));
    }

    let small = session.baseline(Size::Small)?;
    let beside_small = |usage: Usage| {
        session.judge("CPU time / that of small", usage.cpu_seconds / small.cpu_seconds, Some(1.));
    };
    beside_small(simulated(session, session.shape(Size::Small).samples, 2_000)?);
    let mice = unpack_example(
        &session.options.examples,
        "mouse_hs1940",
        &session.options.cohorts.join("mice"),
    )?;
    let mice = session.trait_on(mice, "-mice", "--causal 5 --strength 15 --kappa 1")?;
    beside_small(session.time_run("1,940 mice", "", &mice)?);
    Ok(())
}

fn simulated(session: &Session, samples: usize, variants: usize) -> Result<Usage> {
    let arguments = format!("--samples {samples} --variants {variants}");
    let cohort = session.custom(&format!("-{samples}x{variants}"), &arguments)?;
    session.time_run(&format!("{samples} x {variants}"), "", &cohort)
}
