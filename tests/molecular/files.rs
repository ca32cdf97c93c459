//! The files as users have them, and what is said of bad ones.

use crate::common::{
    Sandbox,
    molecular::{self, FILES, GENOTYPES, genes},
};

const TABLES: [&str; 5] =
    ["traits.tsv", "signals.tsv", "credible_sets.tsv", "pips.tsv.gz", "bayes_factors.tsv.gz"];

fn with_traits() -> Sandbox {
    let sandbox = Sandbox::simulated(GENOTYPES);
    molecular::write(&sandbox, &genes(&sandbox, 6, 0.7));
    sandbox
}

/// Changes the cells of each line of `traits.bed`, the header's too, and writes them as `name`.
fn edit(sandbox: &Sandbox, name: &str, edit: impl Fn(usize, Vec<&str>) -> String) {
    let line = |(number, line): (usize, &str)| edit(number, line.split('\t').collect()) + "\n";
    sandbox
        .write(name, String::from_iter(sandbox.text("traits.bed").lines().enumerate().map(line)));
}

#[test]
fn every_layout_gives_the_same_tables() {
    let sandbox = with_traits();
    let covariates = sandbox.table("sim/traits.tsv");
    let transposed = |corner: &str, gap: &str| {
        let line = |(name, column): (&str, &str)| {
            let mut cells = covariates.column(column);
            cells.reverse();
            format!("{name}{}\n", cells.join(gap))
        };
        [(corner, "IID"), (&format!("age{gap}"), "age"), (&format!("sex{gap}"), "sex")]
            .map(line)
            .concat()
    };
    sandbox.write("tensorqtl.txt", transposed("\t", "\t"));
    sandbox.write("qtltools.txt", transposed("SampleID ", " "));
    sandbox.write("r.txt", transposed("", "\t"));
    edit(&sandbox, "qtltools.bed", |number, mut cells| {
        cells[4..].reverse();
        let (more, gap) = if number == 0 { ("gid\tstrand", "\t") } else { (".\t+", " ") };
        format!("{}\t{more}\t{}", cells[..4].join("\t"), cells[4..].join(gap))
    });
    edit(&sandbox, "sheet.csv", |number, cells| {
        let title = if number == 0 { "\u{feff}Liver;;\r\n" } else { "" };
        format!("{title}{};;\r", cells.join(";").replace('.', ",").replace("#chr", "chr"))
    });
    let run = |bed: &str, covariates: &str| {
        sandbox.ok(&format!(
            "run {} --covar {covariates} --out out --overwrite",
            FILES.replace("traits.bed", bed)
        ));
        TABLES.map(|it| sandbox.bytes(&format!("out/{it}")))
    };
    let usual = run("traits.bed", "sim/traits.tsv --covar-name age,sex");
    assert!(!sandbox.table("out/signals.tsv").rows.is_empty());
    for (bed, covariates) in
        [("traits.bed", "tensorqtl.txt"), ("qtltools.bed", "qtltools.txt"), ("sheet.csv", "r.txt")]
    {
        assert!(run(bed, covariates) == usual, "{bed} {covariates}");
    }
}

#[test]
fn distances_are_from_the_whole_feature_and_along_its_strand() {
    let sandbox = with_traits();
    let gene = &genes(&sandbox, 6, 0.7)[0];
    let [start, end] = [1000, 5000].map(|it| (gene.position + it).to_string());
    for (strand, distance) in [("+", "-1001"), ("-", "1001")] {
        edit(&sandbox, "stranded.bed", |number, cells| {
            let place = if number == 1 {
                [cells[0], &start, &end, cells[3]].join("\t")
            } else {
                cells[..4].join("\t")
            };
            format!(
                "{place}\tgroup\t{}\t{}",
                if number == 0 { "strand" } else { strand },
                cells[4..].join("\t")
            )
        });
        sandbox.ok("run --bfile sim/cohort --pheno-bed stranded.bed --pheno-name gene0 --cis-window 1001 --nominal --out out --overwrite");
        let nominal = sandbox.table("out/nominal.tsv.gz");
        assert_eq!(
            (nominal.column("variant")[0], nominal.column("distance")[0]),
            (&*gene.variant, distance)
        );
        assert_eq!(sandbox.table("out/traits.tsv").column("trait"), ["gene0"]);
    }
}

#[test]
fn a_bad_trait_loses_no_other() {
    let sandbox = with_traits();
    edit(&sandbox, "traits.bed", |number, mut cells| {
        match number {
            2 => cells[9] = "1.2.3",
            3 => cells[4..].fill("7.5"),
            4 => cells[0] = "chrY",
            6 => cells[6..].fill("NA"),
            _ => (),
        }
        cells.join("\t").replace("gene4", "<b>\"4\"</b>")
    });
    let said = sandbox.ok(&format!("run {FILES} --out out")).stderr;
    assert!(
        said.contains("warning: 3 of 6 traits were not mapped: gene1 (line 3: \"1.2.3\""),
        "{said}"
    );
    let traits = sandbox.table("out/traits.tsv");
    assert_eq!(traits.column("signals"), ["1", "NA", "NA", "NA", "1", "NA"]);
    for (note, part) in traits.column("note").into_iter().zip([
        "NA",
        "not a finite",
        "same value",
        "no variant",
        "NA",
        "too few",
    ]) {
        assert!(note.contains(part), "{note}");
    }
    assert!(!sandbox.text("out/report.html").contains("<b>\"4"));
}

#[test]
fn a_fault_of_the_whole_file_is_refused_with_its_cause() {
    let sandbox = with_traits();
    let refusal = |change: &dyn Fn(usize, &mut Vec<&str>)| {
        edit(&sandbox, "bad.bed", |number, mut cells| {
            change(number, &mut cells);
            cells.join("\t")
        });
        sandbox.refused("run --bfile sim/cohort --pheno-bed bad.bed --out out")
    };
    let on_line = |line: usize, column: usize, cell: &'static str| {
        refusal(&move |number, cells| {
            if number + 1 == line {
                cells[column] = cell
            }
        })
    };
    let with = |flags: &str| sandbox.refused(&format!("run {FILES} {flags} --out out"));
    let ids = molecular::people(&sandbox).join("\t");
    let with_covariates = |rows: &str| {
        sandbox.write("covariates.txt", format!("id\t{ids}\n{rows}"));
        with("--covar covariates.txt")
    };
    for (said, expected) in [
        (on_line(4, 3, "gene0"), "line 4: the trait \"gene0\" is also on line 2"),
        (on_line(3, 2, "5"), "line 3: a trait needs a start"),
        (
            refusal(&|number, cells| cells.truncate(if number == 5 { 90 } else { 999 })),
            "line 6: the number of columns is 90",
        ),
        (
            refusal(&|number, cells| cells[5] = cells[if number == 0 { 4 } else { 5 }]),
            "two columns are named",
        ),
        (
            refusal(&|number, cells| cells.truncate(if number == 0 { 0 } else { 999 })),
            "not a BED of traits",
        ),
        (refusal(&|_, cells| cells[0] = "7"), "no trait has a variant within --cis-window"),
        (with("--pheno-name gene1,gene9"), "no trait is named gene9"),
        (with("--family count"), "is not a count"),
        (with("--family binary"), "quantitative or counts"),
        (with_covariates("age\t1\t2\t3"), "line 2: the number of columns is 4"),
        (with_covariates(&"\t1\t2".repeat(100)), "line 2: this covariate has no name"),
        (with_covariates(""), "no rows of data"),
        (with("--selection published"), "cannot be used with --pheno-bed"),
        (with("--memory 1M"), "--memory allows"),
    ] {
        assert!(said.contains(expected), "{said}");
    }
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_result_is_skipped_only_while_its_traits_are_as_they_were() {
    let sandbox = with_traits();
    let again = format!("run {FILES} --out out --skip-done");
    assert!(sandbox.ok(&format!("{again} --dry-run")).stdout.contains("Would analyse 200 people"));
    sandbox.ok(&again);
    assert!(sandbox.ok(&again).stderr.contains("done already"));
    assert!(sandbox.refused(&format!("{again} --pheno-name gene0")).contains("other settings"));
    molecular::write(&sandbox, &genes(&sandbox, 6, 0.8));
    assert!(sandbox.refused(&again).contains("contents have changed"));
}
