//! Asking for memory ahead of its use.
#![allow(unsafe_code)]

const LINE: usize = 64;

/// Has the processor fetch this many cache lines, from the one that `address` is in.
#[inline(always)]
pub(crate) fn prefetch<T>(address: *const T, lines: usize) {
    for line in 0..lines {
        let _address = address.wrapping_byte_add(line * LINE);
        #[cfg(target_arch = "x86_64")]
        // SAFETY: a prefetch is a hint that reads nothing, and every x86-64 has SSE.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
            _mm_prefetch(_address.cast(), _MM_HINT_T0);
        }
    }
}

/// How many cache lines a `T` can lie in.
pub(crate) const fn lines_of<T>() -> usize {
    size_of::<T>().div_ceil(LINE) + 1
}
