//! Scripted replies.

use std::fmt;

use serde_json::{Map, Value, json};

#[derive(Default)]
pub struct Script(Map<String, Value>);

pub fn call(tool: &str, input: Value) -> Value {
    json!({"tool": tool, "input": input})
}

pub fn write(path: &str, content: &str) -> Value {
    call("write_file", json!({"path": path, "content": content}))
}

impl Script {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn says(self, agent: &str, text: &str) -> Self {
        self.entry(agent, json!({"text": text}))
    }

    pub fn calls(self, agent: &str, calls: impl IntoIterator<Item = Value>) -> Self {
        self.entry(agent, json!({"calls": Vec::from_iter(calls)}))
    }

    /// One reply that writes a file and reports `STATUS:ok`.
    pub fn delivers(self, agent: &str, path: &str, content: &str) -> Self {
        self.entry(agent, json!({"calls": [write(path, content)], "text": "STATUS:ok"}))
    }

    pub fn entry(mut self, agent: &str, entry: Value) -> Self {
        self.0.entry(agent).or_insert(json!([])).as_array_mut().unwrap().push(entry);
        self
    }
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&toml::to_string(&self.0).unwrap())
    }
}
