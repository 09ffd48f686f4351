//! Where [replicas](crate::replicas) pay, on each kind of processor.

use crate::Vectors;

/// With more gathers, replicas no longer stay in the cache.
pub(crate) const CACHED_READS: usize = 1 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Costs {
    /// How many times the [least reads](crate::Runner::replicate_from) a filter of crossings needs.
    pub crossings_from: usize,
    /// With more gathers a world has no replicas. Making the filters would hold up a run for too long, or not pay.
    pub most_reads: usize,
    /// Beyond [`CACHED_READS`], a push costs so many times more.
    pub uncached_push: usize,
    /// There, filters are made only once a sample has found at most one ramp in so many crossed.
    pub calm: usize,
}

const AVX512: Costs = Costs { crossings_from: 1, most_reads: 1 << 23, uncached_push: 4, calm: 64 };
/// Such processors have smaller caches, so the gathers that a push spares cost more too.
const AVX2: Costs = Costs { crossings_from: 5, uncached_push: 1, calm: 32, ..AVX512 };
/// Those that are not known to shuffle bytes quickly, without which finding crossings costs more than it saves.
const OTHERS: Costs = Costs { crossings_from: usize::MAX, most_reads: CACHED_READS, ..AVX2 };

impl Costs {
    #[cfg(target_arch = "x86_64")]
    pub fn of(Vectors(level): Vectors) -> Self {
        level.as_avx512().map(|_| AVX512).or(level.as_avx2().map(|_| AVX2)).unwrap_or(OTHERS)
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn of(_: Vectors) -> Self {
        OTHERS
    }
}
