//! `ld`.

use crate::{
    common::Sandbox,
    support::{assert_close, bim, centred, dosages},
};

#[test]
fn the_matrix_holds_the_correlations_among_the_people_who_have_the_trait() {
    let sandbox =
        Sandbox::simulated("--samples 300 --variants 400 --chromosomes 1 --genome-mb 1 --maf 0.1");
    let traits = sandbox.text("sim/traits.tsv");
    sandbox.write("some.tsv", String::from_iter(traits.split_inclusive('\n').take(201)));
    let (bim, dosages) = (bim(&sandbox), dosages(&sandbox));
    for (flags, people) in [("", 300), ("--pheno some.tsv --pheno-name trait", 200)] {
        let region = format!("chr1:{}-{}", bim[20][3], bim[319][3]);
        sandbox
            .ok(&format!("ld --bfile sim/cohort --region {region} {flags} --out out --overwrite"));
        let table = sandbox.table("out/ld.tsv.gz");
        assert_eq!(table.header[5..], Vec::from_iter(bim[20..320].iter().map(|it| it[1].clone())));
        let unit = |row: usize| {
            let values = centred(&dosages[row].slice(ndarray::s![..people]).to_owned());
            &values / values.dot(&values).sqrt()
        };
        let units: Vec<_> = (20..320).map(unit).collect();
        for (id, own) in table.header[5..].iter().zip(&units).step_by(7) {
            assert_close(
                &table.numbers(id),
                &Vec::from_iter(units.iter().map(|it| it.dot(own))),
                2e-6,
            );
        }
    }
}
