//! The targets, by the names of their folders in `fuzz/inputs`.

use super::{proxies, records, said, wire};

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 10] = [
    ("flows", said::flow),
    ("journals", records::journal),
    ("plans", said::plan),
    ("relayed", wire::relayed),
    ("reports", said::report),
    ("requests", proxies::requests),
    ("results", records::results),
    ("signers", records::signers),
    ("streams", wire::stream),
    ("tunnels", proxies::tunnel),
];

#[test]
fn each_takes_its_seeds_and_all_that_once_made_it_fail() {
    use std::{fs, path::Path};

    let inputs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fuzz/inputs");
    assert_eq!(fs::read_dir(&inputs).unwrap().count(), TARGETS.len());
    for (name, target) in TARGETS {
        for file in fs::read_dir(inputs.join(name)).unwrap().map(|entry| entry.unwrap().path()) {
            println!("{}", file.display());
            target(&fs::read(file).unwrap());
        }
    }
}
