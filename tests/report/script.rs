//! Sorting, filtering and saving, in a browser.

use crate::{
    common::{COHORT, Sandbox},
    page::{between, parsed},
};

/// Uses the page as a reader would, and writes what it sees into the page.
const READER: &str = r##"<script type="module">
const leads = () => [...document.querySelectorAll("#signals td.id")].map((it) => it.textContent);
const sort = (name) => [...document.querySelectorAll("#signals th button")].find((it) => it.textContent == name).click();
const seen = {};
sort("Joint p");
seen.ascending = leads();
sort("Position");
sort("Position");
seen.backwards = leads();
const filter = document.querySelector("#signals input");
filter.value = seen.ascending[0].toUpperCase();
filter.dispatchEvent(new Event("input"));
seen.filtered = leads();
window.Blob = class { constructor([text]) { this.text = text; } };
URL.createObjectURL = ({ text }) => {
  const file = new DOMParser().parseFromString(text, "image/svg+xml");
  seen.saved = [file.documentElement.children.length, file.querySelector(".r8").getAttribute("stroke")];
  return "#";
};
HTMLAnchorElement.prototype.click = function () { seen.name = this.download; };
document.querySelector("#signal-2 .save").click();
document.body.textContent = `seen(${JSON.stringify(seen)})seen`;
</script></body>"##;

#[test]
#[ignore = "needs Chromium"]
fn a_reader_sorts_and_filters_the_signals_and_saves_a_plot() {
    let sandbox = Sandbox::simulated(
        "--samples 1200 --variants 1200 --chromosomes 12 --family gaussian --effects 4x2,0.7x12 --causal-maf 0.2",
    );
    sandbox.ok(&format!("run {COHORT} --qt --out out"));
    assert!(parsed(&sandbox, "out/report.html").contains("class=\"wide signals ready\""));

    // The page's policy would stop a second script.
    let page = sandbox.text("out/report.html").replace("Content-Security-Policy", "none");
    sandbox.write("used.html", page.replace("</body>", READER));
    let seen: serde_json::Value =
        serde_json::from_str(between(&parsed(&sandbox, "used.html"), "seen(", ")seen")).unwrap();
    let signals = sandbox.table("out/signals.tsv");
    let mut leads = Vec::from_iter(
        signals.column("variant").into_iter().zip(signals.numbers("neg_log_10_p_value")),
    );
    assert_eq!(
        seen["backwards"],
        serde_json::json!(Vec::from_iter(leads.iter().rev().map(|it| it.0)))
    );
    leads.sort_by(|a, b| b.1.total_cmp(&a.1));
    assert!(leads[1].1 > 324.0, "two p-values must be too small for a float");
    assert_eq!(seen["ascending"], serde_json::json!(Vec::from_iter(leads.iter().map(|it| it.0))));
    assert_eq!(seen["filtered"], serde_json::json!([leads[0].0]));
    assert_eq!(seen["saved"], serde_json::json!([2, "rgb(220, 58, 50)"]));
    assert_eq!(seen["name"], "trait-signal-2.svg");
}
