//! Git's binary patch: each side whole, as a zlib stream in base 85, under its object id.

use std::io::{self, Write};

const BASE85: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";

/// A line starts with a letter for the number of bytes in it, which is thus at most 52.
const LINE_LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// Writes what follows a file's header. `None` is a side on which the file is absent.
pub fn write(out: &mut Vec<u8>, before: Option<&[u8]>, after: Option<&[u8]>) -> io::Result<()> {
    writeln!(out, "index {}..{}\nGIT binary patch", object_id(before), object_id(after))?;
    // The second literal lets `git apply --reverse` work.
    for side in [after, before].map(Option::unwrap_or_default) {
        writeln!(out, "literal {}", side.len())?;
        for line in zlib_stored(side).chunks(LINE_LENGTHS.len()) {
            out.push(LINE_LENGTHS[line.len() - 1]);
            for group in line.chunks(4) {
                let mut word = [0; 4];
                word[..group.len()].copy_from_slice(group);
                let word = u32::from_be_bytes(word);
                out.extend(
                    (0..5).rev().map(|place| BASE85[(word / 85u32.pow(place) % 85) as usize]),
                );
            }
            out.push(b'\n');
        }
        out.push(b'\n');
    }
    Ok(())
}

/// A zlib stream (RFC 1950) of uncompressed blocks.
fn zlib_stored(bytes: &[u8]) -> Vec<u8> {
    const ADLER_MODULUS: u32 = 65521;

    let mut stream = vec![0x78, 0x01];
    for block in bytes.chunks(u16::MAX.into()).chain([&[][..]]) {
        let length = block.len() as u16;
        stream.push(u8::from(block.is_empty()));
        stream.extend([length.to_le_bytes(), (!length).to_le_bytes()].as_flattened());
        stream.extend_from_slice(block);
    }
    let (low, high) = bytes.iter().fold((1, 0), |(low, high), &byte| {
        let low = (low + u32::from(byte)) % ADLER_MODULUS;
        (low, (high + low) % ADLER_MODULUS)
    });
    stream.extend((high << 16 | low).to_be_bytes());
    stream
}

/// Git refuses a binary patch that does not name both sides in full.
fn object_id(contents: Option<&[u8]>) -> String {
    let words = contents.map_or([0; 5], |contents| {
        sha1([format!("blob {}\0", contents.len()).as_bytes(), contents].concat())
    });
    words.map(|word| format!("{word:08x}")).concat()
}

/// SHA-1 (RFC 3174). It only names objects for git; nothing here trusts it.
fn sha1(mut message: Vec<u8>) -> [u32; 5] {
    let bits = message.len() as u64 * 8;
    message.push(0x80);
    message.resize((message.len() + 8).next_multiple_of(64) - 8, 0);
    message.extend(bits.to_be_bytes());

    let mut state = [0x6745_2301u32, 0xEFCD_AB89, 0x98BA_DCFE, 0x1032_5476, 0xC3D2_E1F0];
    for block in message.as_chunks::<64>().0 {
        let mut words = [0; 80];
        let [mut a, mut b, mut c, mut d, mut e] = state;
        for t in 0..80 {
            words[t] = match block.as_chunks().0.get(t) {
                Some(&word) => u32::from_be_bytes(word),
                None => {
                    (words[t - 3] ^ words[t - 8] ^ words[t - 14] ^ words[t - 16]).rotate_left(1)
                }
            };
            let (mixed, constant) = match t / 20 {
                0 => (b & c | !b & d, 0x5A82_7999),
                1 => (b ^ c ^ d, 0x6ED9_EBA1),
                2 => (b & c | b & d | c & d, 0x8F1B_BCDC),
                _ => (b ^ c ^ d, 0xCA62_C1D6),
            };
            let sum = [mixed, e, constant, words[t]].into_iter();
            [a, b, c, d, e] =
                [sum.fold(a.rotate_left(5), u32::wrapping_add), a, b.rotate_left(30), c, d];
        }
        for (word, add) in state.iter_mut().zip([a, b, c, d, e]) {
            *word = word.wrapping_add(add);
        }
    }
    state
}
