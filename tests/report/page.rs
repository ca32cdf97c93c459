//! The page, as a browser reads it.

use std::process::Command;

use crate::common::{COHORT, Outcome, Sandbox};

const SMALL: &str = "--samples 300 --variants 900 --chromosomes 3 --genome-mb 9";
const MARKUP: &str = "<img/src=x>\"'&lt;";

fn with_two_signals() -> Sandbox {
    Sandbox::simulated(&format!("{SMALL} --effects 1.8x2 --causal-maf 0.3"))
}

/// Rewrites each line of the `.bim`, given its row.
fn edit_variants(sandbox: &Sandbox, edit: impl Fn(usize, &mut Vec<String>)) {
    let line = |(row, line): (usize, &str)| {
        let mut cells = line.split_whitespace().map(String::from).collect();
        edit(row, &mut cells);
        cells.join("\t") + "\n"
    };
    let bim: String = sandbox.text("sim/cohort.bim").lines().enumerate().map(line).collect();
    sandbox.write("sim/cohort.bim", bim);
}

/// Turns the heterozygotes of these rows into homozygotes, of either kind by turns.
fn remove_heterozygotes(sandbox: &Sandbox, rows: impl Iterator<Item = usize>) {
    let mut bed = sandbox.bytes("sim/cohort.bed");
    for (row, person) in rows.flat_map(|row| (0..300).map(move |person| (row, person))) {
        let (byte, shift) = (&mut bed[3 + 75 * row + person / 4], 2 * (person % 4));
        if *byte >> shift & 3 == 2 {
            *byte ^= [1, 2][person % 2] << shift;
        }
    }
    sandbox.write("sim/cohort.bed", bed);
}

pub fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).expect(start).1.split_once(end).expect(end).0
}

/// The page after a browser has parsed it, written out again.
pub fn parsed(sandbox: &Sandbox, page: &str) -> String {
    let mut chromium = Command::new("chromium");
    chromium
        .args(["--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"])
        .arg(format!("--user-data-dir={}", sandbox.path("browser").display()))
        .arg(sandbox.path(page));
    Outcome::of(&mut chromium).exits_with(0).stdout
}

#[test]
fn shows_every_signal_and_iteration_and_no_one_s_id() {
    let sandbox = with_two_signals();
    sandbox.ok(&format!("run {COHORT} --out one --threads 1"));
    sandbox.ok(&format!("run {COHORT} --out two --threads 2"));
    let (page, summary) = (sandbox.text("one/report.html"), sandbox.json("one/summary.json"));
    assert!(page == sandbox.text("two/report.html"));

    let signals = sandbox.table("one/signals.tsv");
    assert_eq!(signals.rows.len(), 2);
    for (index, lead) in signals.column("variant").into_iter().enumerate() {
        let row = between(between(&page, "id=\"signals\"", "</table>"), lead, "\n");
        assert!(row.contains(&format!("{:.3}", signals.numbers("pip")[index])), "{row}");
        let ratio: f64 =
            between(row, "<td>0.", " <small>").rsplit('>').next().unwrap().parse().unwrap();
        assert!((ratio.ln() - signals.numbers("beta")[index]).abs() < 0.01, "{row}");
        let locus = between(&page, &format!("id=\"signal-{}\"", index + 1), "</article>");
        assert!(locus.contains(lead) && locus.contains("class=\"set\""), "{locus}");
    }
    let iterations = summary["iterations"].as_array().unwrap().len();
    assert_eq!(page.matches("class=\"round\"").count(), iterations);
    assert!(page.contains(&format!("λ = {:.3}", summary["lambda"].as_f64().unwrap())));
    assert!(!["src=", "http:", "https:"].iter().any(|it| page.contains(it)));
    assert!(!between(&page, "<body>", "<script").contains("NaN"));
    // The script's hash may spell a short ID by chance.
    let page = page.replace(between(&page, "'sha256-", "'"), "");
    assert!(!sandbox.table("sim/traits.tsv").column("IID").iter().any(|id| page.contains(id)));
}

#[test]
#[ignore = "needs Chromium"]
fn names_stay_text_in_a_browser_and_the_command_repeats_the_analysis() {
    let sandbox = with_two_signals();
    edit_variants(&sandbox, |row, cells| {
        (cells[0], cells[1]) = (format!("{MARKUP}{}", cells[0]), format!("{MARKUP}{row}"));
        cells[4] = "<img>".into();
    });
    let traits = sandbox.text("sim/traits.tsv").replacen("trait", &format!("$(x){MARKUP}"), 1);
    sandbox.write("sim/<img>.tsv", traits.replacen("age", "<img>", 1));
    sandbox.ok(&format!(
        "run --bfile sim/cohort --pheno sim/<img>.tsv --pheno-name $(x){MARKUP} --out first \
         --covar-name <img>,sex --maf 0.1 --exact --kinship-variants all --missing-code=-1"
    ));
    let page = parsed(&sandbox, "first/report.html");
    assert_eq!(between(&page, "<h1>", "</h1>"), "$(x)&lt;img/src=x&gt;\"'&amp;lt;");
    assert!(!page.contains("<img") && page.matches("class=\"locus\"").count() == 2);

    let command = between(&page, "<pre>fineloci", "</pre>");
    let command = command.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("\"$0\"{command}"), env!("CARGO_BIN_EXE_fineloci")]);
    Outcome::of(shell.current_dir(sandbox.path(""))).exits_with(0);
    assert!(sandbox.bytes("results/scan.tsv.gz") == sandbox.bytes("first/scan.tsv.gz"));
    assert!(sandbox.text("results/report.html") == sandbox.text("first/report.html"));
}

#[test]
fn variants_without_positions_are_drawn_in_order() {
    let sandbox = with_two_signals();
    edit_variants(&sandbox, |_, cells| cells[3] = "-9".into());
    sandbox.ok(&format!("run {COHORT} --out out"));
    let page = sandbox.text("out/report.html");
    assert_eq!(page.matches("Variants in order").count(), 2);
    assert!(page.contains("unknown") && !page.contains("Mb on"));
    // A stroke in most columns, not one heap for each chromosome.
    assert!(between(&page, "class=\"odd\" d=\"", "\"").matches("m2").count() > 200);
}

#[test]
fn a_lead_out_of_equilibrium_is_flagged_unless_only_haploids_depart_or_all_lines_are_inbred() {
    let sandbox = with_two_signals();
    let table = || {
        sandbox.ok(&format!("run {COHORT} --out out --overwrite"));
        assert!(!sandbox.table("out/signals.tsv").rows.is_empty());
        between(&sandbox.text("out/report.html"), "id=\"signals\"", "</section>").to_owned()
    };
    assert!(!table().contains("<mark>"));

    let (bim, truth) = (sandbox.text("sim/cohort.bim"), sandbox.table("sim/truth.tsv"));
    let causal = bim.lines().position(|line| line.contains(truth.column("variant")[0])).unwrap();
    let traits = sandbox.table("sim/traits.tsv");
    // Each heterozygote's call leans to its own trait, so that this variant stays the lead.
    let make_homozygous = |sex: f64| {
        let (mut bed, sexes) = (sandbox.bytes("sim/cohort.bed"), traits.numbers("sex"));
        for (person, case) in traits.numbers("trait").into_iter().enumerate() {
            let (byte, shift) = (&mut bed[3 + 75 * causal + person / 4], 2 * (person % 4));
            if *byte >> shift & 3 == 2 && sexes[person] == sex {
                let gains = (case == 1.0) == (truth.numbers("beta")[0] > 0.0);
                *byte ^= if gains { 2 } else { 1 } << shift;
            }
        }
        sandbox.write("sim/cohort.bed", bed);
    };
    make_homozygous(1.0);
    assert_eq!(table().matches("<mark>").count(), 1);
    edit_variants(&sandbox, |row, cells| cells[0] = if row == causal { "X" } else { "1" }.into());
    assert!(!table().contains("<mark>"));
    make_homozygous(2.0);
    assert_eq!(table().matches("<mark>").count(), 1);

    sandbox.write("sim/cohort.bim", bim);
    remove_heterozygotes(&sandbox, 0..900);
    let inbred = table();
    assert!(!inbred.contains("<mark>") && inbred.contains("inbred lines"));
}

#[test]
fn a_run_without_signals_a_scan_and_a_kinship_have_their_pages() {
    let sandbox = Sandbox::simulated("--samples 200 --variants 4000 --causal 0 --families 10");
    sandbox.ok(&format!("run {COHORT} --out run"));
    sandbox.ok(&format!("scan {COHORT} --out scan"));
    sandbox.ok("grm --bfile sim/cohort --out grm");
    assert!(sandbox.text("run/report.html").contains("No signal found"));

    let scan = sandbox.table("scan/scan.tsv.gz");
    let tests = scan.numbers("neg_log_10_p_value").into_iter().zip(scan.column("variant"));
    let best = tests.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1;
    assert_eq!(between(&sandbox.text("scan/report.html"), "class=\"text id\">", "<"), best);

    // Each family has four pairs of parent and child, and one of siblings.
    let page = sandbox.text("grm/report.html");
    let pairs: u32 = between(&page, "from 0.354<td>", "\n").parse().unwrap();
    assert!((47..=50).contains(&pairs), "{pairs}");
}
