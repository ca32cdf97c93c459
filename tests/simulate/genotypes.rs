//! The genotypes against population genetics, and against figures from real people.

use crate::{assert_near, common::Sandbox, covariance, dosages, frequency, mean, standardised};

fn cohort(arguments: &str) -> (Sandbox, Vec<Vec<Option<u8>>>) {
    let sandbox = Sandbox::simulated(&format!("--causal 0 --kappa 0 {arguments}"));
    let genotypes = sandbox.genotypes("sim/cohort");
    (sandbox, genotypes)
}

/// The mean r² between variants `lag` rows apart, less what sampling alone gives.
pub fn r2_at(genotypes: &[Vec<f64>], lag: usize) -> f64 {
    let r2 = |(a, b): (&Vec<f64>, &Vec<f64>)| {
        covariance(a, b).powi(2) / (covariance(a, a) * covariance(b, b))
    };
    mean(genotypes.iter().zip(&genotypes[lag..]).step_by(3).map(r2))
        - 1. / genotypes[0].len() as f64
}

pub fn kinship(genotypes: &[Vec<f64>], a: usize, b: usize) -> f64 {
    mean(genotypes.iter().map(|variant| variant[a] * variant[b]))
}

#[test]
fn frequencies_follow_the_spectrum_and_hardy_weinberg() {
    let (_, array) = cohort("--samples 1000 --variants 3000 --maf 0.1");
    let frequencies: Vec<_> = array.iter().map(|calls| frequency(calls)).collect();
    // Five standard errors of a sample frequency.
    assert!(frequencies.iter().all(|f| (0.066..0.556).contains(f)));
    assert_near(mean(frequencies.iter().copied()), 0.3, 0.01);
    assert_near(mean(frequencies.iter().map(|&f| f64::from(f < 0.2))), 0.25, 0.03);
    let heterozygous = mean(array.iter().flatten().map(|&call| f64::from(call == Some(1))));
    assert_near(heterozygous, mean(frequencies.iter().map(|f| 2. * f * (1. - f))), 0.002);

    // The folded neutral density is 1 / (p (1 - p)), whose integral is the logit.
    let (_, sequence) = cohort("--samples 1000 --variants 3000 --spectrum sequence");
    let rare = mean(sequence.iter().map(|calls| f64::from(frequency(calls) < 0.1)));
    assert_near(rare, 1. - 9f64.ln() / 99f64.ln(), 0.04);
}

#[test]
fn linkage_decays_with_distance_as_in_people() {
    let (_, genotypes) =
        cohort("--samples 300 --variants 12000 --genome-mb 60 --chromosomes 2 --maf 0.05");
    let genotypes = standardised(&genotypes);
    // Rows are 5 kb apart. In GEMMA's HLC example, r² is 0.25 at 10-25 kb, 0.09 at 50-100 kb and 0.008 at 250-500 kb.
    assert_near(r2_at(&genotypes, 3), 0.25, 0.08);
    assert_near(r2_at(&genotypes, 15), 0.09, 0.04);
    assert_near(r2_at(&genotypes, 75), 0.008, 0.008);
    assert_near(r2_at(&genotypes, 1000), 0., 0.0005);
    assert_near(r2_at(&genotypes, 6100), 0., 0.0005);
}

#[test]
fn a_short_genome_is_one_tight_locus() {
    let (_, genotypes) =
        cohort("--samples 300 --variants 2000 --chromosomes 1 --genome-mb 0.003 --maf 0.3");
    assert!(r2_at(&standardised(&genotypes), 500) > 0.5);
}

#[test]
fn unrelated_people_share_only_what_chance_gives() {
    // Variants 1.4 Mb apart are independent, so a kinship's variance is 1 / m.
    let (_, genotypes) = cohort("--samples 600 --variants 2000 --maf 0.05");
    let genotypes = standardised(&genotypes);
    // Neighbours in a word, in a vector and in the next group of people.
    for lag in [1, 2, 32, 256] {
        let kinships: Vec<_> =
            (lag..600).map(|person| kinship(&genotypes, person, person - lag)).collect();
        assert_near(mean(kinships.iter().copied()), -1. / 599., 0.004);
        assert_near(covariance(&kinships, &kinships) * 2000., 1., 0.25);
    }
}

#[test]
fn populations_differ_by_their_fst() {
    let (sandbox, genotypes) = cohort("--samples 601 --variants 4000 --populations 2 --fst 0.1");
    let traits = sandbox.table("sim/traits.tsv");
    let first = traits.column("population").iter().take_while(|&&name| name == "pop1").count();
    assert_eq!(first, 300);
    // Hudson's estimator.
    let (mut differences, mut heterozygosity) = (0., 0.);
    for calls in &genotypes {
        let (p, q) = (frequency(&calls[..first]), frequency(&calls[first..]));
        differences += (p - q).powi(2) - (p * (1. - p) + q * (1. - q)) / 600.;
        heterozygosity += p * (1. - q) + q * (1. - p);
    }
    assert_near(differences / heterozygosity, 0.1, 0.012);
}

#[test]
fn children_inherit_from_the_parents_in_the_fam() {
    let (sandbox, genotypes) = cohort("--samples 1111 --variants 1500 --families 270 --maf 0.1");
    let fam = sandbox.text("sim/cohort.fam");
    let fam: Vec<Vec<_>> = fam.lines().map(|line| line.split('\t').collect()).collect();
    let row_of = |id| fam.iter().position(|person| person[1] == id).unwrap();
    let children: Vec<_> = (0..fam.len()).filter(|&row| fam[row][2] != "0").collect();
    assert_eq!(children.len(), 540);

    let scaled = standardised(&genotypes);
    let (mut to_father, mut to_sibling, mut spouses) = (Vec::new(), Vec::new(), Vec::new());
    for &child in &children {
        let [father, mother] = [2, 3].map(|column| row_of(fam[child][column]));
        assert_eq!([fam[father][4], fam[mother][4], fam[mother][0]], ["1", "2", fam[child][0]]);
        for calls in &genotypes {
            let [child, father, mother] = [child, father, mother].map(|row| calls[row].unwrap());
            assert!((father / 2 + mother / 2..=father.min(1) + mother.min(1)).contains(&child));
        }
        to_father.push(kinship(&scaled, child, father));
        spouses.push(kinship(&scaled, father, mother));
        let siblings =
            children.iter().filter(|&&other| other < child && fam[other][0] == fam[child][0]);
        to_sibling.extend(siblings.map(|&sibling| kinship(&scaled, child, sibling)));
    }
    assert_near(mean(to_father.iter().copied()), 0.5, 0.01);
    assert_near(mean(to_sibling.iter().copied()), 0.5, 0.015);
    assert_near(mean(spouses), 0., 0.01);
    // Siblings' realised sharing has a standard deviation near 0.04 in people; a parent's has none.
    let excess = covariance(&to_sibling, &to_sibling) - covariance(&to_father, &to_father);
    assert_near(excess.sqrt(), 0.04, 0.012);
}

#[test]
fn missing_calls_hide_the_same_genotypes_at_their_rate() {
    let (_, whole) = cohort("--samples 333 --variants 1000");
    let (_, holed) = cohort("--samples 333 --variants 1000 --missing-rate 0.05");
    assert!(holed.iter().flatten().zip(whole.iter().flatten()).all(|(a, b)| a.is_none() || a == b));
    assert_near(mean(holed.iter().flatten().map(|call| f64::from(call.is_none()))), 0.05, 0.002);
}

#[test]
fn every_size_fills_its_rows_exactly() {
    for samples in [2, 29, 31, 32, 33, 255, 256, 257] {
        let (sandbox, genotypes) = cohort(&format!("--samples {samples} --variants 200 --maf 0.3"));
        let bed = sandbox.bytes("sim/cohort.bed");
        let row_bytes = usize::div_ceil(samples, 4);
        assert_eq!((&bed[..3], bed.len()), (&[0x6c, 0x1b, 1][..], 3 + 200 * row_bytes));
        let spare_bits = 8 * row_bytes - 2 * samples;
        assert!(
            bed[3..]
                .chunks(row_bytes)
                .all(|row| row[row_bytes - 1].leading_zeros() as usize >= spare_bits)
        );
        assert_near(mean(genotypes.iter().map(|calls| dosages(calls)[samples - 1])), 0.8, 0.2);

        let bim = sandbox.text("sim/cohort.bim");
        let place = |line: &str| {
            [0, 3].map(|cell| line.split('\t').nth(cell).unwrap().parse::<u32>().unwrap())
        };
        let places: Vec<_> = bim.lines().map(place).collect();
        assert!(places.is_sorted_by(|a, b| a < b) && places.len() == 200 && places[199][0] == 22);
    }
}
