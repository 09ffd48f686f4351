//! Numbers or cell indexes for each lane, stored in the order in which a run reads them.
//!
//! The columns of one instruction are *woven*: a strip of each, then the next strip of each. So a Tick reads one stream
//! from end to end, which is easy to ask for in advance, and a single strip finds its operands side by side.

use crate::STRIP;
use crate::plan::{Port, Space, Strip};

#[derive(Default)]
pub(crate) struct Columns(Vec<Strip>);

impl Clone for Columns {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }

    fn clone_from(&mut self, source: &Self) {
        self.0.clone_from(&source.0);
    }
}

impl Columns {
    /// Room that is never used costs no memory, while growing or shrinking would copy all that is there.
    pub fn with_room(strips: usize) -> Self {
        Self(Vec::with_capacity(strips))
    }

    #[inline]
    pub fn words(&self) -> &[u32] {
        bytemuck::cast_slice(&self.0)
    }

    #[inline]
    pub fn words_mut(&mut self) -> &mut [u32] {
        bytemuck::cast_slice_mut(&mut self.0)
    }

    /// Adds so many strips of zeros, and says where they start.
    pub fn grow(&mut self, strips: usize) -> u32 {
        let first = self.words().len();
        self.0.resize(self.0.len() + strips, Strip::default());
        first.try_into().expect("the caller checks the footprint")
    }

    /// Stores columns of equal length, repeating the last word of each to fill a strip.
    pub fn weave(&mut self, space: Space, columns: &[impl AsRef<[u32]>]) -> Vec<Port> {
        let strips = columns.first().map_or(0, |column| column.as_ref().len().div_ceil(STRIP));
        let (first, stride) = (self.grow(strips * columns.len()), columns.len());
        let rows = self.words_mut()[first as usize..].as_chunks_mut::<STRIP>().0;
        let ports = columns.iter().enumerate().map(|(position, column)| {
            let (whole, rest) = column.as_ref().as_chunks::<STRIP>();
            let last = rest.last().map(|&last| std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&last)));
            let places = rows[position..].iter_mut().step_by(stride);
            places.zip(whole.iter().chain(&last)).for_each(|(place, strip)| *place = *strip);
            Port { space, stride: stride as u16, offset: first + (position * STRIP) as u32 }
        });
        ports.collect()
    }
}
