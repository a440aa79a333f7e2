//! Each line ends with a sum of itself and the sum before it. That shows which line was changed, or
//! where one is missing. It is no signature: whoever can write the journal can write the sums.

use std::{hash::Hasher, io::Write};

use serde_json::Value;

#[derive(Default)]
pub struct Chain(u64);

impl Chain {
    /// Turns a record's JSON into a whole line.
    pub fn seal(&mut self, json: &mut Vec<u8>) -> std::io::Result<()> {
        self.0 = self.sum(json);
        json.pop();
        writeln!(json, r#","sum":"{:016x}"}}"#, self.0)
    }

    /// Takes up from a line that is already written, and says whether it follows from the last.
    pub fn follow(&mut self, line: &[u8]) -> bool {
        // A tool that rewrites every line with other spacing has changed nothing.
        let mut readings = [as_written, respaced].into_iter().filter_map(|read| read(line));
        let sum = readings.find(|(json, sum)| self.sum(json) == *sum).map(|(_, sum)| sum);
        self.0 = sum.unwrap_or_default();
        sum.is_some()
    }

    /// FNV-1a, which costs a fraction of what SHA-256 would add to a tool call.
    fn sum(&self, json: &[u8]) -> u64 {
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(&self.0.to_le_bytes());
        hasher.write(json);
        hasher.finish()
    }
}

/// A line's record and its sum, if it ends as [`Chain::seal`] left it.
fn as_written(line: &[u8]) -> Option<(Vec<u8>, u64)> {
    const KEY: &[u8] = br#","sum":""#;
    let end = memchr::memmem::rfind(line, KEY)?;
    let digits = line[end + KEY.len()..].trim_ascii_end().strip_suffix(br#""}"#)?;
    let sum = u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?;
    Some(([&line[..end], b"}"].concat(), sum))
}

fn respaced(line: &[u8]) -> Option<(Vec<u8>, u64)> {
    let mut json: Value = serde_json::from_slice(line).ok()?;
    let sum = json.as_object_mut()?.shift_remove("sum")?;
    Some((json.to_string().into(), u64::from_str_radix(sum.as_str()?, 16).ok()?))
}
