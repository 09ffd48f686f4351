//! Draws, each a hash of the seed, the Tick, and what tells it from the others.

use super::Clock;
use super::column::At;
use super::tile::Tile;
use super::vector::{Float, Mask, Strip};
use crate::STRIP;
use crate::plan::Operand;

/// The finaliser of MurmurHash3: each bit of the input flips about half of the output's.
#[inline(always)]
fn mix(mut bits: u32) -> u32 {
    bits = (bits ^ bits >> 16).wrapping_mul(0x85EB_CA6B);
    bits = (bits ^ bits >> 13).wrapping_mul(0xC2B2_AE35);
    bits ^ bits >> 16
}

#[inline(always)]
fn key(Clock { tick, seed }: Clock, start: u32) -> u32 {
    [seed, seed >> 32, tick, tick >> 32].into_iter().fold(start, |key, word| mix(key ^ word as u32))
}

/// The key of each lane of a strip. Lanes that are copies of a world have seeds of their own.
#[inline(always)]
fn keys<V: Strip>(tile: &Tile<V>, at: At<V>, start: u32) -> [u32; STRIP] {
    let (clock, seeds) = (tile.executor.clock, tile.executor.seeds.get(tile.lanes.start + at.lane..).unwrap_or(&[]));
    let mut keys = [key(clock, start); STRIP];
    keys.iter_mut().zip(seeds).for_each(|(own, &seed)| *own = key(Clock { seed, ..clock }, start));
    keys
}

/// A salt fits in 24 bits, and counts as a 32-bit float so that both precisions draw alike.
#[inline(always)]
fn word(salt: impl Float) -> u32 {
    (salt.into() as f32).to_bits()
}

#[inline(always)]
pub(super) fn draw<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let [out, first, second, row] = tile.columns(operands);
    let [shortest, choices, by_lane] = [4, 5, 6].map(|index| operands[index].offset);
    for at in tile.strips() {
        let (first, second, instance) = (first.load(at), second.load(at), (tile.lanes.start + at.lane) as u32);
        let (keys, row) = (keys(tile, at, 0x9E37_79B9), row.load(at));
        let delay = |lane: usize| {
            let salted = mix(mix(keys[lane] ^ word(first.lane(lane))) ^ word(second.lane(lane)));
            let bits = mix(salted ^ ((instance + lane as u32) * by_lane + row.lane(lane).into() as u32));
            V::Float::nearest(((shortest + ((u64::from(bits) * u64::from(choices)) >> 32) as u32) as i32).into())
        };
        out.store(at, V::generate(tile.simd, delay));
    }
}

/// Two keys go in at two points, since with one 32-bit key some Ticks of a long run would repeat others.
#[inline(always)]
pub(super) fn uniform<V: Strip>(tile: &Tile<V>, operands: &[Operand]) {
    let ([out, needed, a, b, c, d], clock) = (tile.columns(operands), tile.executor.clock);
    let (is_shared, below_one) =
        (a.stride + b.stride + tile.executor.seeds.len() == 0, V::Float::PRECISION.next_down(1.0));
    // The first two salts are those of a rule, and so the same for all its instances.
    let shared = is_shared.then(|| [mix(key(clock, 1) ^ word(a.scalar)), mix(key(clock, 2) ^ word(b.scalar))]);
    for at in tile.strips() {
        if !needed.load(at).is_positive().any() {
            out.store(at, at.splat(0.0));
            continue;
        }
        let (c, d) = (c.load(at), d.load(at));
        macro_rules! draw {
            (|$lane:ident| $keys:expr) => {
                V::generate(
                    tile.simd,
                    #[inline(always)]
                    |$lane| {
                        let [first, second] = $keys;
                        let bits = mix(mix(first ^ word(c.lane($lane))) ^ second ^ word(d.lane($lane)));
                        V::Float::nearest((bits as i32).into())
                    },
                )
            };
        }
        let signed = match shared {
            Some(shared) => draw!(|lane| shared),
            None => {
                let (a, b, keys) = (a.load(at), b.load(at), [keys(tile, at, 1), keys(tile, at, 2)]);
                draw!(|lane| [mix(keys[0][lane] ^ word(a.lane(lane))), mix(keys[1][lane] ^ word(b.lane(lane)))])
            }
        };
        out.store(at, (signed * at.splat(1.0 / (1u64 << 32) as f64) + at.splat(0.5)).min(at.splat(below_one)));
    }
}
