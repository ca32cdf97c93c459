//! Files that change while a job reads them.

use std::{
    fs::{self, File},
    os::unix::fs::FileExt,
    path::Path,
    sync::Once,
};

use fineloci_analysis::{Analysis, Context, Request};
use fineloci_cohort::{Inputs, TraitInputs};
use fineloci_genotypes::Source;
use fineloci_output::analyse_into;
use fineloci_tables::{GenotypeFormat, GenotypePaths, KinshipPaths, TextFile};
use fineloci_tasks::{Progress, Threads};

use crate::{
    assert_has,
    common::{COHORT, Sandbox},
    rig::{ACCESS, Cluster, copy_cohort},
    write::Cohort,
};

fn open(path: &Path) -> File {
    File::options().write(true).open(path).unwrap()
}

fn truncate(path: &Path) {
    open(path).set_len(3).unwrap();
}

/// In place, and with its date set back.
fn rewrite(path: &Path) {
    let (file, before) = (open(path), path.metadata().unwrap());
    file.write_all_at(&vec![0xff; before.len() as usize / 2], before.len() / 4).unwrap();
    file.set_modified(before.modified().unwrap()).unwrap();
}

fn replace(path: &Path) {
    let other = path.with_extension("new");
    fs::copy(path, &other).unwrap();
    fs::rename(other, path).unwrap();
}

type Change = fn(&Path);

const CHANGES: [(Change, &str); 3] =
    [(truncate, "was cut short"), (rewrite, "was rewritten"), (replace, "was replaced")];

/// Does something once, when a step begins whose name has some text.
struct At<'a>(&'a str, &'a (dyn Fn() + Sync), Once);

impl Progress for At<'_> {
    fn begin(&self, step: &str, _: Option<usize>) {
        if step.contains(self.0) {
            self.2.call_once(self.1);
        }
    }
}

#[test]
fn a_block_outlives_its_file_and_is_then_void() {
    let sandbox = Sandbox::simulated("--samples 400 --variants 600");
    let genotypes = Source::whole(sandbox.path("sim/cohort.bed"), 400, 600).open().unwrap();
    let block = genotypes.block(&[300]).unwrap();
    fs::hard_link(sandbox.path("sim/cohort.bed"), sandbox.path("link")).unwrap();
    assert!(genotypes.check_unchanged().is_ok());
    truncate(&sandbox.path("sim/cohort.bed"));
    assert_eq!(block.dosages(0).count(), std::hint::black_box(block.expanded()).len());
    assert_has(
        &genotypes.check_unchanged().unwrap_err().to_string(),
        &["cohort.bed was cut short"],
    );
}

#[test]
fn any_change_to_any_file_fails_a_run_with_the_cause() {
    let sandbox = Sandbox::simulated("--samples 200 --variants 400 --effects 1.5x2");
    let cohort = Cohort::read(&sandbox);
    sandbox.ok("grm --bfile sim/cohort --out grm");
    let (matrix, table) = (sandbox.bytes("grm/kinship.grm.bin"), sandbox.path("sim/traits.tsv"));
    let request = |format, name: &str, file: &str| {
        let table = Some(TextFile::read(&table).unwrap());
        let inputs = Inputs {
            genotypes: GenotypePaths::new(format, &[sandbox.path(name)]),
            kinship_genotypes: (file == "array.bed")
                .then(|| GenotypePaths::bed(&sandbox.path(file))),
            kinship_matrices: Vec::from_iter(
                file.starts_with("grm").then(|| KinshipPaths::new(&sandbox.path(file))),
            ),
            phenotype: Some(TraitInputs {
                table,
                names: vec!["trait".into()],
                ..Default::default()
            }),
            ..Inputs::new(Path::new(name))
        };
        Request::new(Analysis::Run, inputs)
    };
    for (format, name, file, step) in [
        (GenotypeFormat::Bed, "a", "a.bed", "counting"),
        (GenotypeFormat::Bed, "a", "a.bed", "screening"),
        (GenotypeFormat::Bed, "a", "a.bed", "searching each locus"),
        (GenotypeFormat::Bed, "a", "a.bim", "screening"),
        (GenotypeFormat::Bed, "a", "array.bed", "kinship"),
        (GenotypeFormat::Bed, "a", "grm/kinship.grm.bin", "screening"),
        (GenotypeFormat::Pgen, "a", "a.pgen", "counting"),
        (GenotypeFormat::Bgen { ref_first: false }, "a.bgen", "a.bgen", "counting"),
        (GenotypeFormat::Vcf { field: None }, "a.vcf", "a.vcf", "counting"),
    ] {
        for (change, cause) in CHANGES {
            match Path::new(file).extension().unwrap().to_str().unwrap() {
                "pgen" => cohort.write_pgen(&sandbox, "a"),
                "bgen" => sandbox.write(file, cohort.bgen(true)),
                "vcf" => sandbox.write(file, cohort.whole_vcf()),
                "bin" => sandbox.write(file, &matrix),
                _ => ["a", "array"].into_iter().for_each(|it| cohort.write_bed(&sandbox, it)),
            }
            let (change, threads) = (|| change(&sandbox.path(file)), Threads::new(1 << 30));
            let progress = At(step, &change, Once::new());
            let context = Context::local(&threads, &progress);
            let error = analyse_into(
                &request(format, name, file),
                &context,
                Sandbox::new().path("").as_path(),
            )
            .unwrap_err();
            assert_has(&error.to_string(), &[&format!("{file} {cause} while the job ran")]);
        }
    }
}

#[test]
fn a_job_whose_file_changes_fails_and_the_services_take_the_next() {
    let cluster = Cluster::start("");
    let sandbox = &cluster.sandbox;
    copy_cohort(sandbox, "mirror");
    let calls = sandbox.bytes("sim/cohort.bed");

    // The worker has not opened the file yet, so it would refuse the job and leave it waiting.
    let mut worker = cluster.worker("");
    worker.signal("STOP");
    let mut client = cluster.follow("out");
    client.await_line("counting");
    truncate(&sandbox.path("sim/cohort.bed"));
    worker.signal("CONT");
    assert_has(&client.exits_with(2), &["cohort.bed was cut short while the job ran"]);
    sandbox.write("sim/cohort.bed", &calls);
    worker.stop();

    let mut worker = cluster.worker("--data-root mirror");
    let traits = "--bfile sim/cohort --pheno sim/traits.tsv --pheno-name trait,sex";
    for (folder, (change, cause), inputs, status) in [
        ("mirror", CHANGES[0], COHORT, 1),
        ("mirror", CHANGES[0], traits, 1),
        ("sim", CHANGES[1], COHORT, 2),
    ] {
        let file = format!("{folder}/cohort.bed");
        let mut client = cluster.spawn(&format!("submit {ACCESS} run {inputs} --out out"));
        worker.await_line("phase=kinship");
        worker.signal("STOP");
        change(&sandbox.path(&file));
        worker.signal("CONT");
        assert_has(&client.exits_with(status), &[&format!("cohort.bed {cause} while the job ran")]);
        assert!(!sandbox.path("out").exists());
        sandbox.write(&file, &calls);
        while worker.next_line(std::time::Duration::from_millis(200)).is_some() {}
    }
    cluster.assert_finishes(cluster.detach());
    worker.stop();
}
