//! A field of a grid over time, in bounded memory, and as a picture that plays with no script.

use base64::prelude::{BASE64_STANDARD, Engine};
use worldscript_bytecode::FieldId;

use super::raster::{Raster, palette};
use crate::World;

/// When there are this many, every other one goes.
const FRAMES: usize = 96;
/// The palette has one more entry, for a cell that waits.
const SHADES: u8 = 255;

#[derive(Clone, Debug)]
pub(super) struct HeatMap {
    pub name: String,
    field: FieldId,
    pub raster: Raster,
    /// Each with its Tick.
    pub frames: Vec<(u64, Vec<f32>)>,
    stride: u64,
}

impl HeatMap {
    /// `None` unless the field is of a grid.
    pub fn new(world: &World, name: &str, field: FieldId) -> Option<Self> {
        let raster = Raster::of(world.program(), field)?;
        Some(Self { name: name.into(), field, raster, frames: Vec::new(), stride: 1 })
    }

    pub fn observe(&mut self, world: &World) {
        if self.frames.last().is_some_and(|&(tick, _)| world.tick() < tick + self.stride) {
            return;
        }
        if self.frames.len() == FRAMES {
            self.frames = std::mem::take(&mut self.frames).into_iter().step_by(2).collect();
            self.stride *= 2;
        }
        self.frames.push((world.tick(), self.raster.means(world.vm().column(self.field).iter())));
    }

    fn pixels(&self) -> impl Iterator<Item = f64> {
        self.frames.iter().flat_map(|(_, pixels)| pixels).map(|&pixel| pixel.into())
    }

    /// The values that the first and the last colour stand for, in every frame.
    pub fn range(&self) -> [f64; 2] {
        [f64::min, f64::max].map(|extreme| self.pixels().fold(f64::NAN, extreme))
    }

    /// A GIF of all frames, one under another, as a URL.
    pub fn picture(&self) -> String {
        let [low, high] = self.range();
        let shade = |value: f64| ((value - low) / (high - low) * f64::from(SHADES - 1)).round() as u8;
        let shades = Vec::from_iter(self.pixels().map(|value| if value.is_nan() { SHADES } else { shade(value) }));
        let (width, height) = (self.raster.size[1] as u16, (self.raster.size[0] * self.frames.len()) as u16);
        let palette = Vec::from_iter(palette(SHADES.into()).flat_map(|it| it.into_array()).chain([0x88; 3]));
        let bytes = gif::Encoder::new(Vec::new(), width, height, &palette).and_then(|mut encoder| {
            encoder.write_frame(&gif::Frame::from_indexed_pixels(width, height, shades, None))?;
            encoder.into_inner()
        });
        format!("data:image/gif;base64,{}", BASE64_STANDARD.encode(bytes.expect("memory takes any write")))
    }
}
