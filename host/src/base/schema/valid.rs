//! A JSON Schema that is known to be valid.

use std::fmt;

use serde_json::Value;

use super::cost::Cost;
use crate::base::text;

/// How many subschemas may apply to one part of a value, on average.
const MAX_COST: u64 = 5_000;

pub struct Schema {
    pub json: Value,
    validator: jsonschema::Validator,
    has_references: bool,
}

impl Schema {
    /// Fetches nothing, so a `$ref` to another file is an error.
    pub fn new(json: Value) -> Result<Self, String> {
        let least = Cost::of(&json).map(|mut cost| cost.least());
        if least > Some(MAX_COST) {
            return Err(format!(
                "its `$ref`s lead in a circle, or to over {MAX_COST} checks of one value; simplify it"
            ));
        }
        // Patterns run in the host, where no epoch would stop one that backtracks.
        let options =
            jsonschema::options().with_pattern_options(jsonschema::PatternOptions::regex());
        let validator =
            options.build(&json).map_err(|error| text::one_line(&error.to_string(), 300))?;
        Ok(Self { json, validator, has_references: least.is_some() })
    }

    /// A line on each way in which `value`, called `subject`, does not fit. None quotes it.
    pub fn faults<'a>(
        &'a self,
        value: &'a Value,
        subject: &'a str,
    ) -> impl Iterator<Item = String> + 'a {
        let is_costly = self.has_references
            && Cost::of(&self.json).is_some_and(|mut cost| cost.rate(value) > MAX_COST);
        let errors = (!is_costly && !self.validator.is_valid(value))
            .then(|| self.validator.iter_errors(value));
        let costly = is_costly
            .then(|| format!("{subject} is nested too deeply to be checked against its schema"));
        costly.into_iter().chain(errors.into_iter().flatten().map(move |error| {
            let place = error.instance_path().as_str().trim_start_matches('/');
            let subject = if place.is_empty() { subject.into() } else { format!("`{place}`") };
            text::one_line(&error.masked_with(subject).to_string(), 300)
        }))
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.json.fmt(f)
    }
}
