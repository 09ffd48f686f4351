//! Giving freed memory back to the system.

/// Planning frees about as much as it keeps, in among what it keeps. GNU's allocator would hold on to that for as long
/// as the process runs, since a steady Tick allocates nothing; others return it unasked.
pub fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        // SAFETY: that is its signature, and it touches only memory that nothing owns.
        unsafe extern "C" {
            safe fn malloc_trim(spare: usize) -> std::ffi::c_int;
        }
        malloc_trim(0);
    }
}
