//! The plots and table of `effects`.

use fineloci_analysis::{
    Details, Effects, PathPoint, Support,
    raster::{Axis, Sites},
};
use minijinja::{Value, context, value::Serde};
use serde::Serialize;

use super::{
    manhattan,
    plot::{Plot, Scale},
    signals::Site,
};

const LISTED: usize = 25;

#[derive(Serialize)]
struct Listed<'a> {
    site: Site<'a>,
    weight: f64,
    pip: Option<f64>,
    called: bool,
}

/// The cross-validated error at each lambda, with its standard error.
fn path_plot(path: &[PathPoint], chosen: f64) -> Option<Plot> {
    const WIDTH: i32 = 440;
    let across = |lambda: f64| -libm::log10(lambda);
    let x = Scale::across(
        across(path.first()?.lambda) - 0.02..across(path.last()?.lambda) + 0.02,
        WIDTH,
    );
    let ends =
        |it: &PathPoint| [1.0, -1.0].map(|side| it.error.mean + side * it.error.standard_error);
    let all = path.iter().flat_map(ends);
    let (least, most) = (all.clone().fold(f64::MAX, f64::min), all.fold(0.0, f64::max));
    let y = Scale::upward(least - 1e-3..most + 1e-3, 240);
    let at = |it: &PathPoint, error: f64| (x.pixel(across(it.lambda)), y.pixel(error));
    let mut plot = Plot::new(WIDTH, &y);
    plot.x_ticks = x.ticks(60);
    plot.bars(
        "link",
        path.iter().map(|it| (at(it, ends(it)[0]), y.pixel(ends(it)[1]) - y.pixel(ends(it)[0]))),
    );
    plot.dots("bare", path.iter().map(|it| at(it, it.error.mean)));
    plot.dots("kept", path.iter().filter(|it| it.lambda == chosen).map(|it| at(it, it.error.mean)));
    Some(plot)
}

/// `z` is each variant's alone.
pub fn plots(sites: &dyn Sites, z: &[f64], effects: &Effects) -> Value {
    let (axis, called) = (Axis::new(sites), Vec::from_iter(effects.called().iter().map(|it| it.0)));
    let spread = |variant: usize| sites.calls(variant).variance().sqrt();
    let sizes: Vec<_> = (0..z.len()).map(|it| effects.weights[it].abs() * spread(it)).collect();
    let pips = if let Support::Pip(pips) = &effects.support { Some(pips) } else { None };
    let mut largest: Vec<_> = (0..z.len()).filter(|&it| sizes[it] > 0.0).collect();
    largest.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let listed = largest.iter().take(LISTED).map(|&variant| Listed {
        site: Site::new(&axis, z, variant),
        weight: effects.weights[variant],
        pip: pips.map(|pips| pips[variant]),
        called: called.binary_search(&variant).is_ok(),
    });
    let top = largest.first().map_or(1.0, |&variant| 1.05 * sizes[variant]);
    let path = match &effects.details {
        Details::Lasso(lasso) => path_plot(&lasso.path, lasso.lambda),
        _ => None,
    };
    context! {
                sizes => Serde(manhattan::values(&axis, &sizes, top, &called)),
                pips => Serde(pips.map(|pips| manhattan::values(&axis, pips, 1.0, &called))),
                listed => Serde(listed.collect::<Vec<_>>()),
                path => Serde(path),
    }
}
