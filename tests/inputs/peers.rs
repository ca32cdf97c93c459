//! The examples in the manuals of REGENIE and SAIGE, word for word, on simulated files of the same names.

use std::fs;

use crate::{
    common::{COHORT, Sandbox},
    fixture::assert_has,
    write::Cohort,
};

const SAIGE_GENOTYPES: &str = "input/nfam_100_nindep_0_step1_includeMoreRareVariants_poly_22chr";
const SAIGE_TRAITS: &str = "input/pheno_1000samples.txt_withdosages_withBothTraitTypes.txt";

/// The files of both programs' examples. The BGEN's people are named `FID_IID`, as REGENIE's are.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::simulated("--samples 150 --variants 300 --chromosomes 2 --causal 1");
    for (folder, prefix) in [("example", "example/example"), ("input", SAIGE_GENOTYPES)] {
        fs::create_dir(sandbox.path(folder)).unwrap();
        for ending in ["bed", "bim", "fam"] {
            let bytes = sandbox.bytes(&format!("sim/cohort.{ending}"));
            sandbox.write(&format!("{prefix}.{ending}"), bytes);
        }
    }
    let mut cohort = Cohort::read(&sandbox);
    cohort.fam.iter_mut().for_each(|it| it[1] = format!("{}_{}", it[0], it[1]));
    sandbox.write("example/example.bgen", cohort.bgen(true));
    sandbox.write("example/snplist_rm.txt", format!("{}\n", cohort.bim[7][1]));

    let people = sandbox.table("sim/traits.tsv").rows;
    let write = |name, header: &str, row: &dyn Fn(usize, &[String]) -> String| {
        let rows = people.iter().enumerate().map(|(place, cells)| row(place, cells) + "\n");
        sandbox.write(name, format!("{header}\n{}", rows.collect::<String>()));
    };
    let ids = |cells: &[String]| cells[..2].join(" ");
    let measured = |place: usize| (place as f64).sin();
    write("example/covariates.txt", "FID IID V1 V2", &|_, it| {
        format!("{} {}", ids(it), it[3..].join(" "))
    });
    write("example/phenotype_bin.txt", "FID IID Y1 Y2", &|at, it| {
        format!("{} {} {}", ids(it), it[2], at % 2)
    });
    write("example/phenotype.txt", "FID IID Y1", &|at, it| format!("{} {}", ids(it), measured(at)));
    write(SAIGE_TRAITS, "y_quantitative y_binary x1 x2 IID", &|at, it| {
        format!("{} {} {}", measured(at), it[2..].join(" "), it[1])
    });
    sandbox.write("example/fid_iid_to_remove.txt", ids(&people[3]));
    sandbox
}

#[test]
fn regenie_s_two_steps_run_unedited() {
    let sandbox = sandbox();
    sandbox.ok("run --step 1 --bed example/example --exclude example/snplist_rm.txt \
        --covarFile example/covariates.txt --phenoFile example/phenotype_bin.txt \
        --remove example/fid_iid_to_remove.txt --bsize 100 --bt --lowmem --lowmem-prefix tmp_rg --out fit_bin_out");
    sandbox.ok("scan --step 2 --bgen example/example.bgen --covarFile example/covariates.txt \
        --phenoFile example/phenotype_bin.txt --remove example/fid_iid_to_remove.txt --bsize 200 --bt \
        --firth --approx --pThresh 0.01 --pred fit_bin_out_pred.list --out test_bin_out_firth");
    for folder in ["fit_bin_out", "test_bin_out_firth"] {
        assert_eq!(sandbox.traits_in(folder), ["Y1", "Y2"]);
    }
    sandbox.ok(&format!("scan {COHORT} --remove example/fid_iid_to_remove.txt --maf 0 --out ours"));
    let scan = sandbox.table("ours/scan.tsv.gz");
    assert_eq!(sandbox.table("test_bin_out_firth/Y1/scan.tsv.gz"), scan);
    assert!(scan.numbers("n").iter().all(|&people| people == 149.0));
}

#[test]
fn saige_s_first_step_runs_unedited() {
    let sandbox = sandbox();
    let files = format!("--plinkFile=./{SAIGE_GENOTYPES} --phenoFile=./{SAIGE_TRAITS}");
    let binary = format!(
        "run {files} --phenoCol=y_binary --covarColList=x1,x2 --qCovarColList=x2 --sampleIDColinphenoFile=IID \
         --traitType=binary --outputPrefix=./output/example_binary --nThreads=24 --IsOverwriteVarianceRatioFile=TRUE"
    );
    sandbox.ok(&binary);
    sandbox.ok(&format!("{binary} --LOCO=FALSE --invNormalize=TRUE --isCateVarianceRatio=TRUE"));
    assert_has(&sandbox.refused(&binary.replace("File=TRUE", "File=FALSE")), &["--overwrite"]);
    sandbox.ok(&format!("run {COHORT} --cat-covar-name sex --out ours"));
    assert_eq!(
        sandbox.table("output/example_binary/scan.tsv.gz"),
        sandbox.table("ours/scan.tsv.gz")
    );

    sandbox.ok(&format!(
        "run {files} --useSparseGRMtoFitNULL=FALSE --phenoCol=y_quantitative --covarColList=x1,x2 --qCovarColList=x2 \
         --sampleIDColinphenoFile=IID --invNormalize=TRUE --traitType=quantitative \
         --outputPrefix=./output/example_quantitative --nThreads=24 --IsOverwriteVarianceRatioFile=TRUE"
    ));
    let summary = sandbox.json("output/example_quantitative/summary.json");
    assert_eq!(summary["settings"]["inputs"]["inverse_normal"], true);
}

#[test]
fn saige_s_bgen_is_ref_first_and_regenie_s_is_not() {
    let sandbox = sandbox();
    sandbox.write("a.toml", "bgenFile = 'example/example.bgen'");
    let scan = |flags: &str| {
        sandbox.ok(&format!(
            "scan {flags} --pheno sim/traits.tsv --pheno-name trait --out scan --overwrite"
        ));
        sandbox.table("scan/scan.tsv.gz")
    };
    let (last, first) =
        (scan("--bgen example/example.bgen"), scan("--bgenFile=example/example.bgen"));
    assert_eq!(first.column("effect_allele"), last.column("other_allele"));
    assert!(first.numbers("z").iter().zip(last.numbers("z")).all(|(a, b)| (a + b).abs() < 0.01));
    assert_eq!(scan("--config a.toml"), first);
    assert_eq!(scan("--config a.toml --bgen example/example.bgen"), last);
    assert_eq!(scan("--bgenFile=example/example.bgen --AlleleOrder=alt-first"), last);
}

#[test]
fn each_flag_means_what_it_does_there() {
    let sandbox = sandbox();
    sandbox.write("other.fam", sandbox.bytes("sim/cohort.fam"));
    sandbox.write("passed", sandbox.text("sim/cohort.bim"));
    let settings = |flags: &str| {
        sandbox.ok(&format!("scan {flags} --out scan --overwrite"));
        sandbox.json("scan/summary.json")["settings"].take()
    };
    let regenie =
        "--bed sim/cohort --phenoFile example/phenotype.txt --covarFile example/covariates.txt";
    let ours =
        "--bfile sim/cohort --pheno example/phenotype.txt --covar example/covariates.txt --qt";
    let traits = "--pheno sim/traits.tsv --pheno-name trait";
    for (theirs, meaning) in [
        (format!("{COHORT} --minMAC=0.5"), format!("{COHORT} --mac 0.5 --maf 0")),
        (format!("{COHORT} --minMAC 20 --maf 0.1"), format!("{COHORT} --mac 20 --maf 0.1")),
        (format!("{COHORT} --minMAF=0.001"), format!("{COHORT} --mac 0.5 --maf 0.001")),
        (format!("{regenie} --step 1 --extract passed"), format!("{ours} --maf 0 --passed-qc passed")),
        (
            format!("{regenie} --step 2 --extract passed,passed --covarExcludeList V1 --apply-rint"),
            format!("{ours} --maf 0 --extract passed passed --covar-name V2 --inverse-normal"),
        ),
        (
            "--step 2 -1 --bed sim/cohort --phenoFile example/phenotype_bin.txt --phenoExcludeList Y1".into(),
            "--bfile sim/cohort --pheno example/phenotype_bin.txt --pheno-name Y2 --maf 0".into(),
        ),
        (format!("{COHORT} --sparseGRMFile=k.mtx --useSparseGRMtoFitNULL=FALSE"), COHORT.into()),
        (
            format!("{traits} --plinkFile=sim/cohort --bgenFile=example/example.bgen"),
            format!("{traits} --kinship-bfile sim/cohort --bgen example/example.bgen --ref-first"),
        ),
    ] {
        assert_eq!(settings(&theirs), settings(&meaning), "{theirs}");
    }
    let apart =
        format!("{traits} --bedFile=sim/cohort.bed --bimFile=sim/cohort.bim --famFile=other.fam");
    let settings = settings(&apart);
    assert_eq!(
        (&settings["inputs"]["fam"], settings["inputs"].get("bim")),
        (&"other.fam".into(), None)
    );
    assert!(settings["filters"]["mac"].is_u64());
    assert_has(
        &sandbox.refused(&format!("scan {apart} --AlleleOrder=ref-first --out x")),
        &["column 6"],
    );
}
