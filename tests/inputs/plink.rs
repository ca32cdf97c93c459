//! The `.bed` and `.bim`, and the choice of variants to test.

use std::{fs, path::Path};

use fineloci_cohort::Inputs;
use fineloci_tables::{ChromosomeKind, GenotypePaths, PlinkPaths, TextFile, VariantList, Variants};
use fineloci_tasks::{DataRoot, wire};

use crate::fixture::{BIM, PEOPLE, Study, assert_has, fam, names};

fn parse(bim: &str, autosomes: Option<u32>) -> Result<Variants, String> {
    Variants::from_bim(&TextFile::new("a.bim", bim), autosomes).map_err(|error| error.to_string())
}

/// The chromosomes' names in genome order, with a star on each that is no autosome.
fn genome(spellings: &str, autosomes: Option<u32>) -> Result<String, String> {
    let bim: String = spellings.split(' ').map(|name| format!("{name} . 0 1 A G\n")).collect();
    let variants = parse(&bim, autosomes)?;
    let names = variants
        .chromosomes()
        .iter()
        .map(|it| format!("{}{}", it.name(), if it.is_autosome() { "" } else { "*" }));
    Ok(names.collect::<Vec<_>>().join(" "))
}

fn ids(variants: &Variants) -> Vec<&str> {
    (0..variants.len()).map(|row| variants.get(row).id).collect()
}

#[test]
fn chromosomes_have_one_name_however_they_are_spelled() {
    assert_eq!(
        genome("10 chr1 01 1 CHR2 scaffold_9 0 contig", None).unwrap(),
        "0 1 2 10 contig scaffold_9"
    );
    assert_eq!(
        genome("chrM MT Y XY chrX PAR1 PAR2 22", None).unwrap(),
        "22 23* 23* 23* 24* 25* 26*"
    );
    assert_eq!(genome("22 23 24 25 26", None).unwrap(), "22 23* 24* 25* 26*");
}

#[test]
fn other_species_have_other_autosomes() {
    assert_eq!(genome("23 29 30 X 33 900", Some(29)).unwrap(), "23 29 X* MT* 900");
    assert_eq!(genome("19 20 X", Some(19)).unwrap(), "19 X*");
    assert_eq!(genome("X 23 29 chrZ", None).unwrap(), "23 29 X* Z*");
    assert_has(&genome("23 X", None).unwrap_err(), &["a.bim", "--chr-set"]);
    assert_eq!(genome("23 X", Some(22)).unwrap(), "23*");
}

/// Chromosomes 1 to `last`, each with variants all along its `megabases`.
fn numbered(last: u32, megabases: u32) -> String {
    let line =
        |chromosome, tenth| format!("{chromosome} . 0 {} A G\n", tenth * megabases * 100_000);
    (1..=last).flat_map(|chromosome| (1..=10).map(move |tenth| line(chromosome, tenth))).collect()
}

/// The scan's names from the 23rd chromosome on, with a star on each that is no autosome.
fn after_22(variants: &Variants) -> String {
    let star = |is_autosome| if is_autosome { "" } else { "*" };
    let names = variants.chromosomes()[22..].iter();
    Vec::from_iter(names.map(|it| format!("{}{}", it.standard_name(), star(it.is_autosome()))))
        .join(" ")
}

#[test]
fn positions_tell_25_or_26_autosomes_from_the_human_xy_and_mt() {
    let read = |bim: String| parse(&bim, None).map(|variants| after_22(&variants));
    assert_eq!(read(numbered(26, 44)).unwrap(), "23 24 25 26");
    assert_eq!(read(numbered(25, 120)).unwrap(), "23 24 25");
    assert_eq!(read(numbered(25, 37) + "MT . 0 9 A G").unwrap(), "23 24 25 MT*");
    assert_eq!(read(numbered(26, 44) + "X . 0 9 A G").unwrap(), "23 24 25 26 X*");
    let others = "24 . 0 2e7 A G\n25 . 0 2e6 A G\n25 . 0 1.55e8 A G\n26 . 0 16000 A G";
    assert_eq!(read(numbered(23, 150) + others).unwrap(), "23* 24* 23* 25*");
    for megabases in [30, 150] {
        assert_has(&read(numbered(24, megabases)).unwrap_err(), &["23 and 24", "--chr-set"]);
    }
}

#[test]
fn a_header_or_the_kinships_genotypes_tell_the_species() {
    let list = |header: &str| {
        let text = format!("{header}\n{}", numbered(26, 0));
        VariantList::from_pvar(&TextFile::new("a.pvar", text)).unwrap().0
    };
    let sheep = "##chrSet=<ID=1,autosomePairCt=26,X,Y,XY,M>";
    for (header, autosomes, expected) in [
        (sheep, None, "23 24 25 26"),
        (sheep, Some(26), "23 24 25 26"),
        ("##chrSet=<haploidAutosomeCt=26>\r", None, "23 24 25 26"),
        ("##chrSet=<ID=1,autosomePairCt=25,X>", None, "23 24 25 X*"),
        ("##chrSet=<ID=1,autosomePairCt=22,X,Y,XY,M,PAR1,PAR2>", None, "23* 24* 23* 25*"),
    ] {
        assert_eq!(after_22(&list(header).finish("a", autosomes).unwrap()), expected);
    }
    let refusal = list(sheep).finish("a.pvar", Some(22)).err().unwrap().to_string();
    assert_has(&refusal, &["a.pvar", "22 and 26"]);

    let mut alone = VariantList::from_bim(&TextFile::new("a.bim", "23 . 0 5 A G")).unwrap();
    alone.share_genome(&parse(&numbered(26, 44), None).unwrap());
    assert!(alone.finish("a.bim", None).unwrap().chromosomes()[0].is_autosome());
}

#[test]
fn x_is_ten_among_enough_roman_numerals() {
    for (spellings, autosomes, expected) in [
        ("chrXVI chrX chrM chrIX chrV V", None, "chrV chrIX chrX chrXVI MT*"),
        ("XXI X Y I chrUn", None, "I X XXI Y* chrUn"),
        ("I X", Some(16), "I X"),
        ("X V IV I", None, "I IV V X*"),
        ("2L chr2L 3R 4 X", None, "4 X* 2L 3R"),
        ("1 X V", None, "1 23* V"),
    ] {
        assert_eq!(genome(spellings, autosomes).unwrap(), expected);
    }
}

#[test]
fn x_includes_its_pseudoautosomal_parts_and_each_is_itself() {
    let names = ["22", "PAR1", "X", "PAR2", "Y", "XY", "MT"];
    let variants =
        parse(&names.map(|name| format!("{name} {name} 0 5 A G\n")).concat(), None).unwrap();
    let among = |chosen: Vec<bool>| {
        Vec::from_iter(names.iter().zip(chosen).filter(|it| it.1).map(|it| *it.0)).join(" ")
    };
    for (name, expected) in [
        ("23", "PAR1 X PAR2 XY"),
        ("chrX", "PAR1 X PAR2 XY"),
        ("PAR1", "PAR1"),
        ("25", "PAR1 PAR2 XY"),
        ("1-22", "22"),
        ("1-23", "22 PAR1 X PAR2 XY"),
        ("Y", "Y"),
    ] {
        assert_eq!(among(variants.on_chromosomes(name).collect()), expected, "{name}");
    }
    assert_eq!(among(variants.within("X", 1..=9)), "PAR1 X PAR2 XY");
    let is_shared = |row| variants.get(row).chromosome.kind() == ChromosomeKind::Pseudoautosomal;
    assert_eq!(among((0..names.len()).map(is_shared).collect()), "PAR1 PAR2 XY");
}

#[test]
fn a_list_names_variants_by_site_as_well_as_by_id() {
    let bim = "1 rs1 0 5 A G\n1 rs2 0 5 C G\nXY rs3 0 7 T C\n2 ins 0 9 AT A\n2 del 0 9 A AT\n3 1:5:G:C 0 1 A G";
    let variants = parse(bim, None).unwrap();
    for (list, expected) in [
        ("1:5:G:A", "rs1"),
        ("\"chr01:5:a:g\"\r\nrs3", "rs1 rs3"),
        ("chrX:7:C:T,2:9:A:AT", "rs3 ins"),
        ("23:7:T:C 2:9:AT:A", "rs3 del"),
        ("1:5:G:A,C", "rs1 rs2"),
        ("1:5:G:C", "1:5:G:C"),
        ("1:5:G:T 2:5:G:A 1:6:G:A 1:5", ""),
    ] {
        let listed = variants.listed_in(&TextFile::new("list", list)).unwrap();
        let ids = ids(&variants).into_iter().zip(listed).filter(|it| it.1).map(|it| it.0);
        assert_eq!(Vec::from_iter(ids).join(" "), expected, "{list}");
    }
}

#[test]
fn variants_may_be_unsorted_or_unplaced() {
    let variants = parse(
        "2 a 0 5 A G\r\n1\tb\t0.5\t1e+05\tC\tTT\n\n1 c 0 -9 A G\nchr1 d 0 7 A G\n1 e 0 7 A G",
        None,
    )
    .unwrap();
    assert_eq!(variants.genome_order(), [2, 3, 4, 1, 0]);
    let b = variants.get(1);
    assert_eq!((b.id, b.position, b.effect_allele, b.other_allele), ("b", 100_000, "C", "TT"));
    assert_eq!(variants.get(2).position, 0);
}

#[test]
fn missing_and_repeated_ids_are_replaced() {
    let bim = "chr1 . 0 5 A G\n1 rs1 0 6 A G\n1 rs1 0 6 C G\n1 rs2 0 7 A G\n1 . 0 8 A G\n1 . 0 8 A G\n1 1:5:G:A 0 9 T C\n";
    let variants = parse(bim, None).unwrap();
    assert_eq!(
        ids(&variants),
        ["1:5:G:A_1", "1:6:G:A", "1:6:G:C", "rs2", "1:8:G:A_1", "1:8:G:A_2", "1:5:G:A"]
    );
    let listed = variants.listed_in(&TextFile::new("list", "rs1\n.\n1:8:G:A_2\nA\nG\n")).unwrap();
    assert_eq!(listed, [false, true, true, false, false, true, false]);
}

#[test]
fn a_damaged_bim_is_refused_at_its_line() {
    for (bim, parts) in [
        ("1 a 0 1 A G\n1 b 0 2 A", ["a.bim, line 2", "columns is 5"]),
        ("1,a,0,1,A,G\n", ["line 1", "needs 6"]),
        ("1 a 0 1 A G\n\n1 b 0 far A G\n", ["line 3", "\"far\""]),
        ("1 a 0 5000000000 A G\n", ["line 1", "position"]),
        ("", ["a.bim", "no rows"]),
    ] {
        assert_has(&parse(bim, None).err().unwrap(), &parts);
    }
}

#[test]
fn a_bed_must_agree_with_its_bim_and_fam() {
    let study = Study::new();
    for (bytes, parts) in [
        (&[0x6c, 0x1b, 1, 0, 0, 0, 0, 0][..], ["8 bytes", "need 9"]),
        (&[0x6c, 0x1b, 1, 0, 0, 0, 0, 0, 0, 0], ["10 bytes", "8 people"]),
        (&[], ["0 bytes", "3 variants"]),
        (&[0x6c, 0x1b, 0, 0, 0, 0, 0, 0, 0], ["geno.bed", "variant-major"]),
        (b"chr1\t1\t2\n", ["geno.bed", "not a PLINK 1 .bed"]),
    ] {
        fs::write(study.path("geno.bed"), bytes).unwrap();
        study.assert_refused(&parts);
    }
    fs::remove_file(study.path("geno.bed")).unwrap();
    study.assert_refused(&["geno.bed", "No such file"]);
}

#[test]
fn a_fam_that_lost_a_line_is_refused_though_the_size_fits() {
    let study = Study::new();
    study.write_plink("geno", &fam(1..PEOPLE), BIM);
    let write_last_calls = |calls: [u8; 3]| {
        let rows = calls.map(|call| [0b1110_0011, call << 6 | 0b10_1100]).concat();
        fs::write(study.path("geno.bed"), [&[0x6c, 0x1b, 1], &rows[..]].concat()).unwrap();
    };
    write_last_calls([3, 2, 3]);
    study.assert_refused(&["geno.bed", "more than the 7 people"]);
    write_last_calls([1, 1, 1]);
    assert_eq!(study.load().samples.len(), 7);
}

#[test]
fn a_file_set_is_named_by_its_prefix_or_any_file() {
    for name in ["a.v2", "a.v2.bed", "a.v2.fam"] {
        assert_eq!(PlinkPaths::new(Path::new(name)).bim, Path::new("a.v2.bim"));
    }
}

#[test]
fn filters_narrow_what_is_tested() {
    let mut study = Study::new();
    study.write_plink(
        "geno",
        &fam(0..PEOPLE),
        &format!("{BIM}3 rs4 0 1 A G\nX rs5 0 1 A G\nscaf-1 rs6 0 1 A G\n"),
    );
    study.inputs.chromosomes = names("chr1-2,23,scaf-1,9");
    assert_eq!(*study.load().wanted, [true, true, true, false, true, true]);
    assert_has(
        &study.log(),
        &["no variant on chromosome 9", "left out of any kinship: chromosome 23"],
    );

    study.inputs.extract =
        vec![TextFile::new("in", "rs1 rs2\nrs4\n"), TextFile::new("in", "\"rs5\",rs9")];
    study.inputs.exclude = vec![TextFile::new("out", "rs2\n")];
    assert_eq!(*study.load().wanted, [true, false, false, false, true, false]);
    study.inputs.exclude = study.inputs.extract.clone();
    study.assert_refused(&["--extract leaves none"]);
    study.inputs.chromosomes = names("9");
    study.assert_refused(&["--chr leaves none", "1, 2, 3, 23, scaf-1"]);
}

#[test]
fn inputs_travel_whole_and_are_never_printed() {
    let inputs = Study::new().inputs;
    assert_eq!(wire::decode::<Inputs>(&wire::encode(&inputs).unwrap()).unwrap(), inputs);
    for shown in [format!("{inputs:?}"), serde_json::to_string(&inputs.describe(None)).unwrap()] {
        assert!(
            shown.contains("traits.tsv") && !shown.contains("IID") && !shown.contains("73, 73, 68"),
            "{shown}"
        );
    }
}

#[test]
fn every_file_must_lie_below_the_data_root() {
    let outside = tempfile::tempdir().unwrap();
    for name in ["geno.bed", "geno.bim", "geno.fam", "other.bim", "k.grm.bin", "k.grm.id"] {
        let mut study = crate::kinship::with_matrix(0..PEOPLE);
        study.write_plink("other", &fam(0..PEOPLE), BIM);
        study.inputs.kinship_genotypes = Some(GenotypePaths::bed(&study.path("other")));
        study.inputs.map_paths(|path| path.file_name().map(Into::into).ok_or(())).unwrap();
        let root = DataRoot::Below(study.folder.path().canonicalize().unwrap());
        assert_eq!(study.try_load(&root).unwrap().genotypes.name, Path::new("geno.bed"));

        fs::rename(study.path(name), outside.path().join(name)).unwrap();
        std::os::unix::fs::symlink(outside.path().join(name), study.path(name)).unwrap();
        assert_has(
            &study.try_load(&root).err().unwrap().to_string(),
            &[name, "outside the data root"],
        );
    }
}
