//! The command that repeats an analysis. It is made from the request, so it also holds what came from
//! a config file or a variable, and nothing of the machine or the cluster.

use fineloci_analysis::{Analysis, Estimation, Filters, Method, Request};
use serde_json::{Map, Value, json};

/// The fields that differ from their defaults.
fn changed(given: Value, default: Value) -> Map<String, Value> {
    let Value::Object(mut fields) = given else { return Map::new() };
    fields.retain(|key, value| *value != default[key]);
    fields
}

fn flags(key: &str, value: Value) -> Vec<String> {
    let flag = format!("--{}", key.replace('_', "-"));
    let text = match value {
        Value::Array(values) => return values.into_iter().flat_map(|it| flags(key, it)).collect(),
        Value::Bool(_) => return vec![flag],
        Value::Null => "all".to_owned(),
        Value::String(text) => text,
        number => number.to_string(),
    };
    let gap = if text.starts_with('-') { '=' } else { ' ' };
    // Only a NUL cannot be quoted, and no command line holds one.
    vec![format!("{flag}{gap}{}", shlex::try_quote(&text).unwrap_or_default())]
}

pub fn line(request: &Request, of: Option<&str>) -> String {
    let mut settings = request.inputs.describe(of);
    settings.extend(changed(json!(request.filters), json!(Filters::default())));
    settings.extend(changed(json!(request.method), json!(Method::default())));
    if let Some(estimation) = &request.estimation {
        settings.insert("method".to_owned(), json!(estimation.method));
        settings.extend(changed(json!(estimation), json!(Estimation::default())));
    }
    if let Analysis::Cv { folds } = request.analysis {
        settings.insert("folds".to_owned(), folds.into());
    }
    let mut line = format!("fineloci {}", request.analysis.name());
    let flags = settings.into_iter().flat_map(|(key, value)| flags(&key, value));
    for flag in flags.chain(["--out results".to_owned()]) {
        let is_full = line.lines().next_back().map_or(0, str::len) + flag.len() > 100;
        line += if is_full { " \\\n  " } else { " " };
        line += &flag;
    }
    line
}
