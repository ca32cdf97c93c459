//! Flags from the command line, the environment and a file.

use crate::{
    common::{Outcome, Sandbox},
    fixture::assert_has,
};

/// A table that does not exist is named in the error, which shows the value that won.
fn message(sandbox: &Sandbox, arguments: &str, variables: &[(&str, &str)]) -> String {
    Outcome::of(sandbox.command(arguments).envs(variables.iter().copied())).exits_with(2).stderr
}

#[test]
fn a_flag_wins_over_a_variable_and_that_over_the_file() {
    let sandbox = Sandbox::new();
    sandbox.write("a.toml", "bfile = 'geno'\nout = 'results'\npheno = 'from-file'\n");
    let variable = [("FINELOCI_PHENO", "from-variable")];
    for (arguments, variables, winner) in [
        ("run --config a.toml", &[][..], "from-file"),
        ("--config a.toml run", &[], "from-file"),
        ("run", &[("FINELOCI_CONFIG", "a.toml"), ("FINELOCI_PHENO", "")], "from-file"),
        ("run --config a.toml", &variable, "from-variable"),
        ("run --config a.toml --pheno from-flag", &variable, "from-flag"),
        ("run --config a.toml --phenoFile=from-flag", &variable, "from-flag"),
    ] {
        assert_has(&message(&sandbox, arguments, variables), &[&format!("error: {winner}:")]);
    }
}

#[test]
fn a_flag_displaces_lists_and_settings_that_conflict_with_it() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.toml",
        "bed = 'geno'\nout = 'results'\nkeep = ['first', 'second']\nfamily = 'binary'\n",
    );
    sandbox.write("first", "a a\n");
    assert_has(&sandbox.refused("run --config a.toml"), &["error: second:"]);
    assert_has(
        &sandbox.refused("run --config a.toml --keep first --ct --pheno absent"),
        &["error: absent:"],
    );
}

#[test]
fn bad_settings_are_refused_with_their_origin() {
    let sandbox = Sandbox::new();
    let run = "run --bfile geno --out results --config a.toml";
    for (text, parts) in [
        ("mfa = 0.1", ["`mfa` in a.toml", "not a setting"]),
        ("[run]\nmaf = 0.1", ["`run` in a.toml", "[section]"]),
        ("maf = 0.7", ["`maf` in a.toml", "0 to 0.5"]),
        ("exact = 'perhaps'", ["`exact` in a.toml", "boolean"]),
        ("maf = 0.1\nfdr 0.1", ["a.toml", "line 2"]),
    ] {
        sandbox.write("a.toml", text);
        assert_has(&sandbox.refused(run), &parts);
    }
    sandbox.write("a.toml", "");
    assert_has(&message(&sandbox, run, &[("FINELOCI_THREADS", "0")]), &["FINELOCI_THREADS"]);
    assert_has(&sandbox.refused("run --config absent.toml"), &["absent.toml"]);
    assert_has(&sandbox.ok("run --config absent.toml --help").stdout, &["--bfile"]);
}

#[test]
fn settings_reach_nested_subcommands() {
    let sandbox = Sandbox::new();
    sandbox.write("a.toml", "bfile = 'geno'\naccess = 'from-file'\ndetach = true\nthreads = 1\n");
    for (arguments, winner) in [
        ("submit --config a.toml run", "from-file"),
        ("submit --job-name run --access from-flag run --config a.toml", "from-flag"),
        ("submit run --access from-flag --config a.toml", "from-flag"),
        ("status 1 --config a.toml", "from-file"),
    ] {
        assert_has(&sandbox.refused(arguments), &[winner]);
    }
}

#[test]
fn a_flag_displaces_its_alternatives() {
    let sandbox = Sandbox::new();
    sandbox.write("a.toml", "samples = 50\nvariants = 200\ncausal = 0\nintercept = -1\n");
    sandbox.ok("simulate --config a.toml --prevalence 0.3 --out sim");
    assert_eq!(sandbox.text("sim/cohort.fam").lines().count(), 50);
}
