//! Whether the machine that a world is to run on has the memory for it.

use std::hint::black_box;

use sysinfo::System;

/// Asking costs more than a smaller world takes to load.
const MUCH: u64 = 1 << 25;

/// A system may promise memory that it does not have, and kill the process later. Under a limit on addresses it refuses
/// instead, and most allocations would then abort. So both are tried before any is taken.
pub(crate) fn has_room_for(bytes: u64) -> bool {
    let can_reserve = |bytes| black_box(&mut Vec::<u8>::new()).try_reserve_exact(bytes).is_ok();
    bytes < MUCH || free_memory().is_none_or(|free| bytes <= free) && usize::try_from(bytes).is_ok_and(can_reserve)
}

/// In a container, the lesser of its own and the host's. `None` on a system that does not tell.
fn free_memory() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory();
    (system.total_memory() > 0).then(|| {
        let contained =
            system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
        system.available_memory().min(contained) + system.free_swap()
    })
}
