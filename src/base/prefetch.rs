//! Asking for memory ahead of its use.
//!
//! # Invariants
//!
//! 1. Nothing is read or written, so any address will do.
#![allow(unsafe_code)]

const LINE: usize = 64;

/// Has the processor fetch the cache lines that hold `len` bytes from `address` on.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T, len: usize) {
    for line in 0..len.div_ceil(LINE) {
        prefetch_line(address.wrapping_byte_add(line * LINE));
    }
    if len > 1 {
        prefetch_line(address.wrapping_byte_add(len - 1));
    }
}

#[inline(always)]
pub(crate) fn prefetch_value<T>(value: &T) {
    prefetch(value, size_of::<T>());
}

#[inline(always)]
fn prefetch_line<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: it is only a hint (1), and every x86-64 has SSE.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch(_address.cast(), _MM_HINT_T0);
    }
}
