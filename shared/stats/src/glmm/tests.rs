//! Fits against their own estimating equations, closed forms, and each other.

use fineloci_linalg::inverse_root;
use libm::{exp, log};
use ndarray::{Array1, Array2, Axis, s};
use rand::{RngExt, SeedableRng};
use rand_distr::{Poisson, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;

struct Sample {
    family: Family,
    values: Vec<f64>,
    design: Array2<f64>,
    kinship: Array2<f32>,
    keys: Vec<u64>,
}

impl Sample {
    /// Sibships of four, with one covariate.
    fn new(family: Family, people: usize, overdispersion: f64, seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut normal = |rows, columns| {
            Array2::from_shape_simple_fn((rows, columns), || {
                random.sample::<f64, _>(StandardNormal)
            })
        };
        let families: Vec<_> = (0..people).map(|person| person / 4).collect();
        let markers = (normal(800, people) + normal(800, people).select(Axis(1), &families)) / 40.0;
        let mut design = normal(2, people);
        design.row_mut(0).fill(1.0);
        let eta = (normal(1, 800).dot(&markers) + normal(1, people) * overdispersion.sqrt())
            .remove_axis(Axis(0))
            + &design.row(1) * 0.5;
        let draw = |&eta: &f64| match family {
            Family::Binary => f64::from(random.random_bool(family.mean(eta))),
            Family::Count => random.sample(Poisson::new(exp(eta)).unwrap()),
            Family::Gaussian => eta,
        };
        let values = eta.iter().map(draw).collect();
        let kinship = product(markers.t(), markers.view()).mapv(|value| value as f32);
        Self {
            family,
            values,
            design,
            kinship,
            keys: (0..people).map(|_| random.random()).collect(),
        }
    }

    fn model(&self) -> MixedModel<'static> {
        let mut effects = vec![Effect::Matrix(self.kinship.clone().into())];
        effects.extend((self.family != Family::Binary).then_some(Effect::Identity));
        MixedModel::new(self.family, self.values.clone(), vec![0.0; self.values.len()], effects)
    }
}

/// The restricted log likelihood of a fit's working model, written out from its definition.
fn restricted_likelihood(sample: &Sample, fit: &Fit, kappa: &[f64]) -> f64 {
    let noise = fit.noise(sample.family) + *kappa.get(1).unwrap_or(&0.0);
    let h = sample.kinship.mapv(f64::from) * kappa[0] + Array2::from_diag(&noise);
    let root = inverse_root(h.view()).unwrap();
    let (y, x) = (root.dot(&fit.working), root.dot(&sample.design.t()));
    let design_root = inverse_root(x.t().dot(&x).view()).unwrap();
    let fitted = design_root.dot(&x.t().dot(&y));
    root.diag().mapv(log).sum() + design_root.diag().mapv(log).sum()
        - 0.5 * (y.dot(&y) - fitted.dot(&fitted))
}

#[test]
fn a_dense_fit_solves_its_equations_and_maximises_the_restricted_likelihood() {
    for family in [Family::Binary, Family::Count] {
        let sample = Sample::new(family, 200, 0.5, 3);
        let fit = sample.model().fit(sample.design.view(), None).unwrap();
        assert!(
            fit.converged && !fit.firth && fit.kappa.iter().all(|&kappa| kappa > 0.05),
            "{:?}",
            fit.kappa
        );
        let deviations = Array1::from(sample.values.clone()) - fit.means(family);
        assert!(sample.design.dot(&deviations).iter().all(|sum| sum.abs() < 1e-3));
        assert!((&deviations - &fit.residual).iter().all(|gap| gap.abs() < 1e-3));
        for (effect, nudge) in
            (0..fit.kappa.len()).flat_map(|effect| [(effect, 1e-3), (effect, -1e-3)])
        {
            let mut kappa = fit.kappa.clone();
            kappa[effect] += nudge;
            assert!(
                restricted_likelihood(&sample, &fit, &kappa)
                    < restricted_likelihood(&sample, &fit, &fit.kappa)
            );
        }
    }
}

#[test]
fn the_kappas_errors_are_their_spread_over_samples() {
    let fit = |seed| {
        let sample = Sample::new(Family::Gaussian, 120, 1.0, seed);
        let values = sample.values.iter().map(|it| 3.0 * it).collect();
        let sample = Sample { values, ..sample };
        sample.model().fit(sample.design.view(), None).unwrap()
    };
    let fits: Vec<_> = (0..100).map(fit).collect();
    for effect in 0..2 {
        let spread = Array1::from_iter(fits.iter().map(|it| it.kappa[effect])).std(1.0);
        let errors =
            Array1::from_iter(fits.iter().map(|it| it.kappa_errors.as_ref().unwrap()[effect]));
        assert!((errors.mean().unwrap() / spread - 1.0).abs() < 0.2, "{errors} {spread}");
    }
}

/// Columns that are at hand, behind the interface of those that are not.
struct Expanded(Array2<f64>);

impl PackedDesign for Expanded {
    fn columns(&self) -> usize {
        self.0.nrows()
    }

    fn correlate(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>, FitError> {
        Ok(vectors.dot(&self.0.t()))
    }

    fn combine(&self, coefficients: ArrayView2<f64>) -> Result<Array2<f64>, FitError> {
        Ok(coefficients.dot(&self.0))
    }

    fn precondition(&self, scores: &Array2<f64>) -> Array2<f64> {
        scores / self.0.ncols() as f64
    }
}

#[test]
fn packed_columns_are_fitted_as_the_designs_own_are() {
    for family in [Family::Binary, Family::Count, Family::Gaussian] {
        let sample = Sample::new(family, 520, 0.3, 5);
        let (mut model, further) = (sample.model(), sketch::signs(&sample.keys, 7, 30));
        let whole = ndarray::concatenate![Axis(0), sample.design, further];
        let dense = model.fit(whole.view(), None).unwrap();
        model.set_basis(SpectralBasis::new(&model.effects, &sample.keys, 16).unwrap());
        let packed = model.fit_with(sample.design.view(), Some(&Expanded(further)), None).unwrap();
        let gap =
            |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
        assert!(packed.converged && packed.coefficients.len() == 32);
        assert!(gap(&packed.kappa, &dense.kappa) < 0.02, "{:?} {:?}", packed.kappa, dense.kappa);
        assert!(gap(&packed.coefficients, &dense.coefficients) < 0.005);
        assert!(whole.dot(&packed.residual).iter().all(|score| score.abs() < 0.05));
    }
}

#[test]
fn the_spectral_route_agrees_with_the_dense_one() {
    for family in [Family::Binary, Family::Count, Family::Gaussian] {
        let sample = Sample::new(family, 520, 0.3, 5);
        let mut model = sample.model();
        model.effects.push(Effect::Groups((0..520).map(|person| person / 40).collect()));
        let dense = model.fit(sample.design.view(), None).unwrap();
        let vectors = sample.kinship.slice(s![..3, ..]).mapv(f64::from);
        let expected = model
            .projector(&dense, sample.design.view())
            .unwrap()
            .apply(vectors.view(), 0.0)
            .unwrap();

        model.set_basis(SpectralBasis::new(&model.effects, &sample.keys, 16).unwrap());
        let fast = model.fit(sample.design.view(), None).unwrap();
        let is_close =
            |a: &[f64], b: &[f64], bound| a.iter().zip(b).all(|(a, b)| (a - b).abs() < bound);
        assert!(
            fast.converged && is_close(&fast.kappa, &dense.kappa, 0.02),
            "{:?} {:?}",
            fast.kappa,
            dense.kappa
        );
        assert!(is_close(&fast.coefficients, &dense.coefficients, 0.005));
        let solved = model
            .projector(&dense, sample.design.view())
            .unwrap()
            .apply(vectors.view(), 1e-5)
            .unwrap();
        assert!((solved - expected).iter().all(|gap| gap.abs() < 1e-4));
    }
}

#[test]
fn small_overdispersed_counts_converge() {
    for seed in 0..32 {
        let sample = Sample::new(Family::Count, 80, 1.0 + (seed % 4) as f64 * 2.0, seed);
        let fit = sample.model().fit(sample.design.view(), None).unwrap();
        assert!(fit.converged && !fit.firth, "seed {seed}: {:?}", fit.kappa);
    }
}

#[test]
fn separation_gives_the_estimate_that_adds_a_half_to_each_cell() {
    // 10 cases of 10 exposed, and 15 of 40 others.
    let design = Array2::from_shape_fn((2, 50), |(row, person)| f64::from(row == 0 || person < 10));
    let values = (0..50).map(|person| f64::from(person < 25)).collect();
    let fit = MixedModel::new(Family::Binary, values, vec![0.0; 50], Vec::new())
        .fit(design.view(), None)
        .unwrap();
    assert!(fit.firth && fit.converged);
    assert!(
        (fit.coefficients[1] - log(10.5 / 0.5 * 25.5 / 15.5)).abs() < 1e-4,
        "{:?}",
        fit.coefficients
    );
}

#[test]
fn finds_a_negative_eigenvalue() {
    let sample = Sample::new(Family::Binary, 120, 0.0, 1);
    let mut kinship = sample.kinship.clone();
    assert!(
        Effect::Matrix(kinship.clone().into()).smallest_eigenvalue(&sample.keys).unwrap() > 0.0
    );
    (kinship[(0, 50)], kinship[(50, 0)]) = (3.0, 3.0);
    let expected = fineloci_linalg::eigen(kinship.mapv(f64::from).view()).unwrap().0[119];
    assert!(
        (Effect::Matrix(kinship.into()).smallest_eigenvalue(&sample.keys).unwrap() - expected)
            .abs()
            < 1e-3
    );
}

#[test]
fn large_counts_keep_their_slight_overdispersion() {
    let mut sample = Sample::new(Family::Count, 520, 0.0, 2);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    for value in &mut sample.values {
        let mean = 1e5 * exp(0.02 * random.sample::<f64, _>(StandardNormal));
        *value = random.sample(Poisson::new(mean).unwrap());
    }
    let mut model = sample.model();
    model.set_basis(SpectralBasis::new(&model.effects, &sample.keys, 16).unwrap());
    let fit = model.fit(sample.design.view(), None).unwrap();
    assert!(
        fit.converged && (fit.kappa.iter().sum::<f64>() / 4e-4 - 1.0).abs() < 0.15,
        "{:?}",
        fit.kappa
    );
}

#[test]
fn a_linear_fit_maximises_the_restricted_likelihood_in_any_unit() {
    let mut sample = Sample::new(Family::Gaussian, 200, 0.5, 3);
    let fit = sample.model().fit(sample.design.view(), None).unwrap();
    assert!(fit.converged && fit.kappa.iter().all(|&kappa| kappa > 0.05), "{:?}", fit.kappa);
    let best = restricted_likelihood(&sample, &fit, &fit.kappa);
    for [first, second] in [[1e-3, 0.0], [-1e-3, 0.0], [0.0, 1e-3], [0.0, -1e-3]] {
        assert!(
            restricted_likelihood(&sample, &fit, &[fit.kappa[0] + first, fit.kappa[1] + second])
                < best
        );
    }

    sample.values.iter_mut().for_each(|value| *value = 1e-9 * (*value + 1e5));
    let other = sample.model().fit(sample.design.view(), None).unwrap();
    for (scaled, expected) in [
        (other.kappa[0] * 1e18, fit.kappa[0]),
        (other.kappa[1] * 1e18, fit.kappa[1]),
        (other.coefficients[0] * 1e9 - 1e5, fit.coefficients[0]),
        (other.coefficients[1] * 1e9, fit.coefficients[1]),
        (other.residual[7] * 1e-9, fit.residual[7]),
    ] {
        assert!((scaled - expected).abs() < 1e-7, "{scaled} against {expected}");
    }
}

#[test]
fn a_linear_fit_converges_where_a_variance_is_zero() {
    let mut at_a_bound = [0; 2];
    // Wholly heritable, and then not at all.
    for (seed, noise) in (0..16).flat_map(|seed| [(seed, 0.0), (seed, 1e4)]) {
        let sample = Sample::new(Family::Gaussian, 80, noise, seed);
        let fit = sample.model().fit(sample.design.view(), None).unwrap();
        assert!(fit.converged, "seed {seed}: {:?}", fit.kappa);
        let nudge = 1e-3 * fit.kappa.iter().sum::<f64>();
        for effect in 0..2 {
            at_a_bound[effect] += usize::from(fit.kappa[effect] < nudge);
            let mut kappa = fit.kappa.clone();
            kappa[effect] += nudge;
            assert!(
                restricted_likelihood(&sample, &fit, &kappa)
                    < restricted_likelihood(&sample, &fit, &fit.kappa)
            );
        }
    }
    assert!(at_a_bound[0] > 2 && at_a_bound[1] > 2, "{at_a_bound:?}");
}

#[test]
fn a_trait_that_its_covariates_explain_is_refused() {
    let mut sample = Sample::new(Family::Gaussian, 40, 1.0, 1);
    sample.values = sample.design.row(1).iter().map(|value| 3.0 * value + 1.0).collect();
    assert!(matches!(sample.model().fit(sample.design.view(), None), Err(FitError::Explained)));
}

#[test]
fn a_heritable_trait_of_close_relatives_converges_on_a_poor_sketch() {
    for seed in 0..3 {
        let mut sample = Sample::new(Family::Gaussian, 520, 0.2, seed);
        // Forty large families, of which the sketch holds four.
        let mut effects = Xoshiro256PlusPlus::seed_from_u64(seed);
        for family in sample.values.chunks_mut(13) {
            let effect: f64 = effects.sample(StandardNormal);
            family.iter_mut().for_each(|value| *value += 1.5 * effect);
        }
        sample
            .kinship
            .indexed_iter_mut()
            .for_each(|((a, b), value)| *value += 2.0 * f32::from(a / 13 == b / 13));
        let mut model = sample.model();
        model.set_basis(SpectralBasis::new(&model.effects, &sample.keys, 4).unwrap());
        let fit = model.fit(sample.design.view(), None).unwrap();
        assert!(fit.converged && fit.steps < 50, "seed {seed}: {} steps", fit.steps);
    }
}
