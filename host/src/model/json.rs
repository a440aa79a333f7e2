//! Forgiving access to JSON whose shape a server chose.

use serde_json::{Map, Value};

use super::limits::MAX_JSON_DEPTH;

pub type Object = Map<String, Value>;

/// Reads a missing value, or one of another type, as empty.
pub trait Lenient {
    fn text(&self) -> &str;
    fn items(&self) -> &[Value];
    fn count(&self) -> u64;
}

impl Lenient for Value {
    fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }

    fn count(&self) -> u64 {
        self.as_u64().or_else(|| self.as_f64().map(|count| count as u64)).unwrap_or(0)
    }
}

/// Parses JSON that is shallow enough to be journalled.
pub fn parse(text: &str) -> Option<Value> {
    serde_json::from_str(text).ok().filter(|value| depth(value) <= MAX_JSON_DEPTH)
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

/// About how many bytes `value` takes as text.
pub fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 2,
        Value::Array(items) => items.iter().map(|item| size(item) + 1).sum::<usize>() + 2,
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| key.len() + 4 + size(value)).sum::<usize>() + 2
        }
        _ => 8,
    }
}

/// Adds a streamed fragment to a field: text extends text, and anything else replaces it.
/// Returns the bytes added.
pub fn append(object: &mut Object, key: &str, fragment: &Value) -> usize {
    match (object.get_mut(key), fragment) {
        (_, Value::Null) => {}
        (Some(Value::String(text)), Value::String(more)) => text.push_str(more),
        (Some(_), Value::String(more)) if more.is_empty() => {}
        _ => drop(object.insert(key.into(), fragment.clone())),
    }
    match fragment {
        Value::Null => 0,
        Value::String(text) => text.len(),
        other => size(other),
    }
}

/// Lays `over` on `base`: objects merge, arrays join, and other values are replaced. So is an object of
/// another `type`, whose fields would not fit.
pub fn merge(base: &mut Value, over: &Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over))
            if base.get("type").zip(over.get("type")).is_none_or(|(old, new)| old == new) =>
        {
            for (key, value) in over {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (Value::Array(base), Value::Array(over)) => base.extend_from_slice(over),
        (base, over) => *base = over.clone(),
    }
}
