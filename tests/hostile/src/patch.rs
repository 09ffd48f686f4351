//! A patch, as `ws.toml` or as JSON Lines, lands whole and within bounds, or changes nothing.

use worldscript::{Patch, Schedule, World, parameters, parse_limits, parse_settings};

use crate::FuzzTarget;
use crate::exercise::{orchard, run, world_options};

pub const TARGET: FuzzTarget = FuzzTarget { name: "patch", check, seeds };

fn seeds() -> Vec<Vec<u8>> {
    let slots: Vec<_> = parameters(&orchard(), &[]).expect("no patch is refused").collect();
    let files = slots.windows(2).flat_map(|pair| {
        let (one, value, other, high) = (&pair[0].key, pair[0].value, &pair[1].key, pair[1].high);
        [
            format!("{one} = {value:?}\n[settings]\n{other} = {high:?}\n[limits]\nmemory = \"1GiB\"\n"),
            format!("{{\"tick\": 2, \"set\": {{\"{one}\": {value:?}, \"{other}\": \"{high:?}\"}}}}\n"),
        ]
    });
    files.map(String::into_bytes).collect()
}

fn check(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    _ = parse_limits(&text);
    let patches: Vec<Patch> = match (Schedule::parse(&text, &orchard()), parse_settings(&text)) {
        (Ok(schedule), _) => schedule.iter().map(|(_, patch)| patch.clone()).take(8).collect(),
        (_, Ok(patch)) => vec![patch],
        _ => return false,
    };
    let mut world = World::new(orchard(), world_options()).expect("the orchard is within the limits");
    patches.iter().all(|patch| {
        let before: Vec<_> = world.vm().patches().iter().collect();
        if world.patch(patch).is_err() {
            assert!(world.vm().patches().iter().eq(before));
            return false;
        }
        for slot in world.parameters() {
            // Bounds apply to the 32-bit float that a value becomes.
            assert!((slot.low as f32..=slot.high as f32).contains(&(slot.value as f32)), "{slot:?}");
        }
        run(&mut world, 4);
        true
    })
}
