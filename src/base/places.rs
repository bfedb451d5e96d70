//! Where in a list each of some shared values is, by the value's address.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

/// The list must keep the values alive, so that no other can take an address.
#[derive(Default)]
pub(crate) struct Places {
    all: HashMap<usize, u32, BuildHasherDefault<AddressHasher>>,
    /// The last one used, since it is mostly the next too. No value has the address 0.
    last: (usize, u32),
}

impl Places {
    #[inline(always)]
    pub(crate) fn get(&mut self, address: usize) -> Option<u32> {
        if self.last.0 != address {
            self.last = (address, *self.all.get(&address)?);
        }
        Some(self.last.1)
    }

    pub(crate) fn insert(&mut self, address: usize, place: u32) {
        self.all.insert(address, place);
        self.last = (address, place);
    }

    pub(crate) fn clear(&mut self) {
        self.all.clear();
        self.last = (0, 0);
    }
}

/// Nobody chooses an address, so a multiplication spreads them well enough.
#[derive(Default)]
struct AddressHasher(u64);

impl Hasher for AddressHasher {
    fn write(&mut self, _: &[u8]) {
        unreachable!("it hashes only addresses");
    }

    fn write_usize(&mut self, address: usize) {
        self.0 = (address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
