//! The command's files, settings and refusals.

use crate::common::{Outcome, Sandbox};

const FILES: [&str; 6] =
    ["cohort.bed", "cohort.bim", "cohort.fam", "summary.json", "traits.tsv", "truth.tsv"];

#[test]
fn files_depend_on_the_seed_and_not_on_threads_or_kernels() {
    let arguments =
        "--samples 1500 --variants 9000 --families 100 --populations 2 --missing-rate 0.01";
    let sandbox = Sandbox::simulated(&format!("{arguments} --threads 1"));
    for kernels in ["avx512", "avx512bw", "avx2", "portable"] {
        let mut command =
            sandbox.command(&format!("simulate {arguments} --threads 3 --out {kernels}"));
        Outcome::of(command.env("FINELOCI_KERNELS", kernels)).exits_with(0);
        for file in FILES {
            assert!(
                sandbox.bytes(&format!("sim/{file}"))
                    == sandbox.bytes(&format!("{kernels}/{file}")),
                "{file}"
            );
        }
    }
    sandbox.ok(&format!("simulate {arguments} --seed 2 --out other"));
    for file in FILES {
        assert!(
            sandbox.bytes(&format!("sim/{file}")) != sandbox.bytes(&format!("other/{file}")),
            "{file}"
        );
    }
}

#[test]
fn given_genotypes_get_the_trait_that_they_got_when_simulated() {
    let sandbox = Sandbox::simulated("--samples 200 --variants 500 --causal 3 --random-causal");
    sandbox.ok("simulate --bfile sim/cohort --causal 3 --random-causal --out again");
    assert_eq!(sandbox.list("again")[1..], FILES[3..]);
    assert_eq!(sandbox.text("again/traits.tsv"), sandbox.text("sim/traits.tsv"));
    assert_eq!(sandbox.text("again/truth.tsv"), sandbox.text("sim/truth.tsv"));

    let fam = sandbox.text("sim/cohort.fam");
    let sexes: Vec<_> = fam.lines().map(|line| line.split('\t').nth(4).unwrap()).collect();
    assert_eq!(sandbox.table("again/traits.tsv").column("sex"), sexes);
}

#[test]
fn named_variants_take_the_effects_in_order() {
    let sandbox = Sandbox::simulated("--samples 200 --variants 500 --causal 2");
    let truth = sandbox.table("sim/truth.tsv");
    let [first, second] = truth.column("variant")[..] else { panic!("{truth:?}") };
    let naming =
        |names: &str| format!("simulate --bfile sim/cohort --causal-variants {names} --out named");
    assert!(sandbox.refused(&naming("rs1")).contains("rs1, which is not in the .bim"));
    assert!(sandbox.refused(&naming(&format!("{first},{first}"))).contains("twice"));

    sandbox.ok(&naming(&format!("{second},{first} --effects 1,2 --fixed-signs")));
    let named = sandbox.table("named/truth.tsv");
    assert_eq!(
        (named.column("variant"), named.numbers("beta")),
        (vec![second, first], vec![1., 2.])
    );
}

#[test]
fn a_new_trait_never_replaces_its_own_genotypes() {
    let sandbox = Sandbox::simulated("--samples 50 --variants 100");
    assert!(
        sandbox
            .refused("simulate --bfile sim/cohort --out sim --overwrite")
            .contains("is an input")
    );
    assert_eq!(sandbox.list("sim")[1..], FILES);
}

#[test]
fn impossible_settings_are_refused_and_leave_nothing() {
    let sandbox = Sandbox::new();
    for (arguments, message) in [
        ("--samples 0", "--samples is 0"),
        ("--variants 5", "only 5 variants"),
        ("--samples 10 --families 3", "3 families of 4 do not fit"),
        ("--genome-mb 0.01", "too short"),
        ("--maf nan", "--maf is NaN"),
        ("--prevalence 1", "--prevalence is 1"),
        ("--mean-count 3", "needs --family count"),
        ("--exposure", "need --family count"),
        ("--effects 1x3 --causal 4", "3 effects for 4"),
        ("--effects 1xx", "such as 0.3"),
        ("--samples 99 --variants 50 --causal-maf 0.5", "lower --causal or --causal-maf"),
        (
            "--variants 50 --family count --effects 20x3 --fixed-signs --intercept 0",
            "mean count of",
        ),
        ("--bfile absent", "absent.fam"),
        ("--bfile absent --samples 5", "cannot be used with"),
    ] {
        let stderr = sandbox.refused(&format!("simulate {arguments} --out sim"));
        assert!(stderr.contains(message), "{arguments}: {stderr}");
        assert_eq!(sandbox.list("."), [""; 0], "{arguments}");
    }
}
