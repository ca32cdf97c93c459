//! Against the mixed model that factorises H itself.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

const PEOPLE: usize = 120;

/// Families of four. Each row is half its family's and half each person's own.
fn draws(rows: usize, seed: u64) -> Array2<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut normal = |columns| {
        Array2::from_shape_fn((rows, columns), |_| random.sample::<f64, _>(StandardNormal))
    };
    let (families, own) = (normal(PEOPLE / 4), normal(PEOPLE));
    Array2::from_shape_fn(own.dim(), |(row, person)| {
        own[(row, person)] + families[(row, person / 4)]
    })
}

fn kinship() -> Array2<f64> {
    Array2::from_shape_fn((PEOPLE, PEOPLE), |(a, b)| {
        0.5 * f64::from(a == b) + 0.5 * f64::from(a / 4 == b / 4)
    })
}

fn shared(covariates: &Array2<f64>, is_exact: bool) -> SharedModel {
    let basis = orthonormal(covariates.view());
    let kinship = Some(Decomposition::new(kinship(), basis.view(), is_exact).unwrap());
    SharedModel { family: Family::Gaussian, offset: vec![0.0; PEOPLE], basis, kinship }
}

#[test]
fn scores_variances_and_effects_are_those_of_the_linear_mixed_model() {
    let covariates = concatenate![Axis(0), Array2::ones((1, PEOPLE)), draws(3, 1)];
    let (lead, others, noise) = (draws(1, 2), draws(30, 3), draws(1, 4));
    let own = Array1::from_shape_fn(PEOPLE, |it| 1.2 * libm::sin((it * it) as f64));
    let values = (&noise.row(0) + &lead.row(0) * 2.0 + covariates.row(1) + own).to_vec();

    let effects = vec![Effect::Matrix(kinship().mapv(|it| it as f32).into()), Effect::Identity];
    let exact = MixedModel::new(Family::Gaussian, values.clone(), vec![0.0; PEOPLE], effects);
    let expected = exact.fit(concatenate![Axis(0), covariates, lead].view(), None).unwrap();
    let solved =
        exact.projector(&expected, covariates.view()).unwrap().apply(others.view(), 0.0).unwrap();
    let share = expected.kappa[0] / expected.kappa.iter().sum::<f64>();
    assert!((0.2..0.95).contains(&share), "{share}");

    for is_exact in [true, false] {
        let model = shared(&covariates, is_exact);
        let fit = model.of_trait(&values).unwrap().fit(lead.view(), &[0]).unwrap();
        assert!((fit.summary.kinship_share.unwrap() - share).abs() < 0.05);
        assert!((fit.effects[0] - expected.coefficients[4]).abs() < 0.005);
        for (x, solved) in others.rows().into_iter().zip(solved.rows()) {
            let taken = model.directions().dot(&x).powi(2).dot(&ArrayView1::from(&fit.shares));
            let variance = fit.scale * (x.dot(&x) - taken);
            assert!((variance / x.dot(&solved) - 1.0).abs() < 0.05, "{variance}");
            let gap = x.dot(&ArrayView1::from(&fit.residual)) - x.dot(&expected.residual);
            assert!(gap.abs() < 0.1 * variance.sqrt(), "{gap}");
        }
    }
}

#[test]
fn a_trait_with_nothing_to_map_says_why() {
    let covariates = concatenate![Axis(0), Array2::ones((1, PEOPLE)), draws(3, 1)];
    let (model, none) = (shared(&covariates, false), Array2::zeros((0, PEOPLE)));
    let why = |values: Vec<f64>| {
        model
            .of_trait(&values)
            .and_then(|mut it| it.fit(none.view(), &[]))
            .err()
            .unwrap()
            .to_string()
    };
    assert!(why(vec![3.0; PEOPLE]).contains("same value"));
    assert!(
        why((0..PEOPLE).map(|it| if it < 6 { it as f64 } else { f64::NAN }).collect())
            .contains("too few")
    );
    assert!(why(vec![f64::NAN; PEOPLE]).contains("too few"));
    assert!(why(covariates.row(2).to_vec()).contains("exactly"));
}
