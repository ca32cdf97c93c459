//! GWAS-SSF's metadata file, with the fields that fineloci can know.

use std::{fs::File, io, path::Path, time::SystemTime};

use digest_io::IoWrapper;
use fineloci_analysis::{FittedModel, People, Request};
use md5::{Digest, Md5};
use serde_json::json;

use crate::{
    Error,
    error::{failed_at, write_file},
};

pub const FILE: &str = "scan.tsv.gz-meta.yaml";
const SCAN_FILE: &str = "scan.tsv.gz";

/// Does nothing unless the request names a genome build. The scan is in `folder` already.
pub fn write(
    request: &Request,
    people: &People,
    model: &FittedModel,
    folder: &Path,
) -> Result<(), Error> {
    let Some(build) = &request.inputs.genome_build else { return Ok(()) };
    let (path, mut checksum) = (folder.join(SCAN_FILE), IoWrapper(Md5::new()));
    let read = File::open(&path).and_then(|mut scan| io::copy(&mut scan, &mut checksum));
    read.map_err(failed_at(&path))?;

    let mut sample =
        json!({ "sample_size": people.samples, "case_control_study": people.cases.is_some() });
    if let Some(counts) = &people.cases {
        (sample["case_count"], sample["control_count"]) =
            (counts.cases.into(), counts.controls.into());
    }
    let covariates: Vec<_> = model.coefficients.keys().skip(1).collect();
    let today = humantime::format_rfc3339(SystemTime::now()).to_string();
    // JSON values are YAML too, and keep a user's text as text.
    let fields = [
        ("date_metadata_last_modified", today[.."2000-01-01".len()].to_owned()),
        ("trait_description", json!([people.phenotype.as_ref().map(|it| &it.name)]).to_string()),
        ("genome_assembly", json!(build).to_string()),
        ("coordinate_system", "1-based".to_owned()),
        ("samples", json!([sample]).to_string()),
        ("data_file_name", SCAN_FILE.to_owned()),
        ("file_type", "GWAS-SSF v1.0".to_owned()),
        (
            "data_file_md5sum",
            format!("\"{:032x}\"", u128::from_be_bytes(checksum.0.finalize().into())),
        ),
        ("analysis_software", format!("fineloci {}", env!("CARGO_PKG_VERSION"))),
        ("adjusted_covariates", json!(covariates).to_string()),
        // With an exponent and no point, YAML 1.1 would read text.
        ("minor_allele_freq_lower_limit", request.filters.maf.to_string()),
        ("is_harmonised", "false".to_owned()),
        ("is_sorted", "true".to_owned()),
    ];
    let text: String = fields.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
    write_file(folder, FILE, text.as_bytes())
}
