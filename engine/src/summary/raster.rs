//! The pixels of a heat map, for a grid of any size.

use serde::Serialize;
use worldscript_bytecode::{FieldId, Program};

use super::history::Point;

/// Along a side. A pixel of a larger grid is the mean of a square of cells.
const PIXELS: u32 = 160;

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Raster {
    /// Of the grid.
    columns: usize,
    /// The cells along a pixel's side.
    side: usize,
    /// Its rows and columns, in pixels.
    pub size: [usize; 2],
}

impl Raster {
    /// `None` unless the field is of a grid.
    pub fn of(program: &Program, field: FieldId) -> Option<Self> {
        let [rows, columns] = program.grid(program.scope(field))?;
        let side = rows.max(columns).div_ceil(PIXELS);
        let size = [rows, columns].map(|cells| cells.div_ceil(side) as usize);
        Some(Self { columns: columns as usize, side: side as usize, size })
    }

    /// By pixel, row after row. One whose cells all wait is NaN.
    pub fn means(&self, cells: impl Iterator<Item = f64>) -> Vec<f32> {
        let mut pixels = vec![Point::EMPTY; self.size[0] * self.size[1]];
        for (cell, value) in cells.enumerate().filter(|(_, value)| !value.is_nan()) {
            let pixel = &mut pixels[cell / self.columns / self.side * self.size[1] + cell % self.columns / self.side];
            *pixel = pixel.merge(Point::of(value));
        }
        pixels.into_iter().map(|pixel| pixel.mean() as f32).collect()
    }

    /// From low to high, as CSS writes them.
    pub fn colours(count: usize) -> Vec<String> {
        palette(count).map(|colour| format!("#{colour:x}")).collect()
    }
}

/// Viridis keeps its order in grey, and for those who confuse red and green.
pub(super) fn palette(count: usize) -> impl Iterator<Item = colorous::Color> {
    (0..count).map(move |nth| colorous::VIRIDIS.eval_rational(nth, count))
}
