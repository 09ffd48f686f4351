//! Asking for memory before it is needed.

/// The bytes of a cache line.
pub(super) const LINE: usize = 64;

/// A hint to bring a cache line closer. It does nothing where stable Rust has no way to give it.
#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch touches no memory, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(address.cast());
    }
    let _ = address;
}

/// The same for the start of a list, so that the wait for it overlaps with others.
#[inline]
pub fn prefetch_slice<T>(items: &[T]) {
    let (first, size) = (items.as_ptr().cast::<u8>(), size_of_val(items).min(16 * LINE));
    prefetch(first);
    prefetch(first.wrapping_add(size.saturating_sub(1)));
    (1..size.div_ceil(LINE)).for_each(|line| prefetch(first.wrapping_add(line * LINE)));
}

/// A hint for a line that is about to be written, which other cores must first give up.
#[inline(always)]
pub(super) fn prefetch_for_write<T>(address: *const T) {
    #[cfg(all(target_arch = "x86_64", not(miri)))]
    // SAFETY: it touches no memory, and x86-64 processors that lack it skip it.
    unsafe {
        std::arch::asm!("prefetchw [{}]", in(reg) address.addr(), options(nomem, nostack, preserves_flags));
    }
    let _ = address;
}
