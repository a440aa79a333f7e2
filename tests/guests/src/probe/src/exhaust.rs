//! Uses up `amount` of something.

use std::hint::black_box;

use cave_guest::{Error, Result};
use wasip2::{cli::stdout, clocks::monotonic_clock, random::random};

pub fn attempt(act: &str, amount: u64) -> Result<String> {
    let size = usize::try_from(amount).unwrap_or(usize::MAX);
    match act {
        "spin" => (0..amount).for_each(|step| _ = black_box(step)),
        "sleep" => monotonic_clock::subscribe_duration(amount * 1_000_000).block(),
        "memory" => drop(black_box(vec![1_u8; size])),
        "stack" => drop(black_box(descend(amount))),
        "handles" => (0..amount).for_each(|_| std::mem::forget(stdout::get_stdout())),
        "random" => drop(random::get_random_bytes(amount)),
        "print" => {
            let stdout = stdout::get_stdout();
            (0..amount / 4096).try_for_each(|_| stdout.blocking_write_and_flush(&[b'x'; 4096]))?;
        }
        "output" => return Ok("x".repeat(size)),
        "trap" => assert_eq!(amount, 0),
        _ => return Err(Error::new("no such act")),
    }
    Ok("done".into())
}

fn descend(depth: u64) -> String {
    if depth == 0 { String::new() } else { black_box(descend(black_box(depth - 1))) }
}
