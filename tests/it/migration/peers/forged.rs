//! Messages written by hand, as from peer 0 in a high term. The fuzzer uses them too.

use serde::Serialize;
use zlib_rs::DeflateConfig;

#[derive(Clone, Copy, Serialize)]
pub(crate) struct Edit {
    pub(crate) kept: u32,
    pub(crate) replaced: u32,
    pub(crate) jump: i32,
}

pub(crate) fn sealed(body: &[u8]) -> Vec<u8> {
    let length = (body.len() as u64).to_le_bytes();
    let bytes = [b"ARBWPEER", &1u32.to_le_bytes()[..], &length, body].concat();
    [&bytes[..], &crc32fast::hash(&bytes).to_le_bytes()].concat()
}

pub(crate) fn part(update: u64, (index, count): (u32, u32), bytes: &[u8]) -> Vec<u8> {
    let (term, from_host, status) = ((9u64 << 32, 0u64, 0u32), 0u8, (0u64, None::<u64>));
    let message = (term, from_host, status, Some((update, index, count, bytes)));
    sealed(&postcard::to_stdvec(&message).unwrap())
}

pub(crate) fn update(number: u64, compressed: &[u8]) -> Vec<Vec<u8>> {
    let count = compressed.chunks(1024).len() as u32;
    (0..).zip(compressed.chunks(1024)).map(|(index, it)| part(number, (index, count), it)).collect()
}

pub(crate) fn compressed(bytes: &[u8]) -> Vec<u8> {
    let mut room = vec![0; zlib_rs::compress_bound(bytes.len())];
    let (stream, _) = zlib_rs::compress_slice(&mut room, bytes, DeflateConfig::new(1));
    [&(bytes.len() as u64).to_le_bytes(), &*stream].concat()
}

pub(crate) fn patch(base: Option<u64>, edits: &[Edit], new_bytes: &[u8]) -> Vec<u8> {
    compressed(&postcard::to_stdvec(&(base, edits, new_bytes)).unwrap())
}

pub(crate) fn whole(save: &[u8]) -> Vec<u8> {
    patch(None, &[Edit { kept: 0, replaced: save.len() as u32, jump: 0 }], save)
}
