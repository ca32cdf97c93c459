//! The output folder appears whole or not at all, and other files are never touched.

use std::{fs, path::Path};

use fineloci_coordinator::folder::{FolderError, OutputFolder};

/// The names in a folder, hidden ones too, but for the manifest.
pub fn listing(folder: &Path) -> Vec<String> {
    let names = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|name| name != ".fineloci-files.json").collect();
    names.sort();
    names
}

fn stage(
    out: &Path,
    overwrite: bool,
    names: &[&str],
    text: &str,
) -> Result<OutputFolder, FolderError> {
    let folder = OutputFolder::create(out, overwrite, names)?;
    for path in names.iter().map(|name| folder.staging().join(name)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    Ok(folder)
}

#[test]
fn nothing_appears_until_the_commit() {
    let root = tempfile::tempdir().unwrap();
    let out = root.path().join("deep/results");
    drop(stage(&out, false, &["summary.json"], "").unwrap());
    assert!(listing(root.path()).is_empty());

    let folder = stage(&out, false, &["summary.json", "signals.tsv"], "").unwrap();
    assert!(!root.path().join("deep").exists());
    folder.commit().unwrap();
    assert_eq!(listing(root.path()), ["deep"]);
    assert_eq!(listing(&out), ["signals.tsv", "summary.json"]);
}

#[test]
fn overwriting_replaces_only_the_earlier_result() {
    let root = tempfile::tempdir().unwrap();
    let out = root.path();
    fs::write(out.join("weights.tsv"), "mine").unwrap();
    stage(out, false, &["summary.json", "signals.tsv", "cohort/a.bed"], "old")
        .unwrap()
        .commit()
        .unwrap();
    let read = |name| fs::read_to_string(out.join(name)).unwrap();

    assert!(matches!(stage(out, false, &["other"], ""), Err(FolderError::EarlierResult(_))));
    assert!(matches!(stage(out, true, &["weights.tsv"], ""), Err(FolderError::InTheWay(_))));
    drop(stage(out, true, &["summary.json"], "failed").unwrap());
    assert_eq!(listing(out), ["cohort", "signals.tsv", "summary.json", "weights.tsv"]);
    assert_eq!(read("summary.json"), "old");

    stage(out, true, &["summary.json", "scan.tsv.gz"], "new").unwrap().commit().unwrap();
    assert_eq!(listing(out), ["scan.tsv.gz", "summary.json", "weights.tsv"]);
    assert_eq!([read("summary.json"), read("weights.tsv")], ["new", "mine"]);
}

#[test]
fn an_earlier_result_that_is_an_input_is_spared() {
    let root = tempfile::tempdir().unwrap();
    stage(root.path(), false, &["kinship.grm.bin"], "").unwrap().commit().unwrap();
    let folder = stage(root.path(), true, &["summary.json"], "").unwrap();
    assert!(folder.spare(&[&root.path().join("elsewhere")]).is_ok());
    assert!(matches!(
        folder.spare(&[&root.path().join("./kinship.grm.bin")]),
        Err(FolderError::Input(_))
    ));
}

#[test]
fn of_two_results_for_one_folder_neither_is_lost() {
    let root = tempfile::tempdir().unwrap();
    let out = root.path().join("results");
    let [first, second] =
        ["first", "second"].map(|text| stage(&out, false, &["summary.json"], text).unwrap());
    first.commit().unwrap();
    let Err(FolderError::Late { kept, .. }) = second.commit() else {
        panic!("the first was replaced")
    };
    assert_eq!(
        [out, kept].map(|it| fs::read_to_string(it.join("summary.json")).unwrap()),
        ["first", "second"]
    );
}

#[test]
fn a_manifest_cannot_reach_outside_its_folder() {
    let root = tempfile::tempdir().unwrap();
    let manifest = r#"{"format_version": 1, "files": ["../other"]}"#;
    fs::write(root.path().join(".fineloci-files.json"), manifest).unwrap();
    assert!(matches!(stage(root.path(), true, &[], ""), Err(FolderError::Manifest(_))));
}

#[test]
fn a_file_is_no_output_folder() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for out in [file.path(), &file.path().join("results")] {
        assert!(matches!(stage(out, true, &[], ""), Err(FolderError::Unusable { .. })));
    }
}
