//! Moves what a ring holds into one of another length, or for a Track onto another scale.
//!
//! The machine keeps Tick `t` in row `t mod length`, and running sums after the last row. They are worked out again here
//! as its instructions would have left them.

use worldscript_lanes::Opcode;

use super::catalogue::Block;

/// One instance's column of a ring, at the end of a Tick.
#[derive(Clone, Copy)]
pub(super) struct Ring {
    pub block: Block,
    pub instance: usize,
    pub length: u32,
    pub tick: u64,
}

/// The rows after a window, as [`Opcode::Mean`] and [`Opcode::Fit`] count them. A sum takes two.
const MEAN_COUNT: u32 = 2;
const FIT_TAIL: u32 = 8;
const FIT_COUNT: u32 = 16;
const FIT_CALM: u32 = 17;
const FIT_LATEST: u32 = 18;

impl Ring {
    fn cell(self, row: u32) -> usize {
        self.block.row(row) + self.instance
    }

    fn now(self) -> u32 {
        self.ahead(0)
    }

    pub fn ahead(self, ticks: u32) -> u32 {
        ((self.tick + u64::from(ticks)) % u64::from(self.length)) as u32
    }

    /// The rows of the window, newest first.
    fn rows(self) -> impl Iterator<Item = u32> {
        (0..self.length).map(move |age| self.ahead(self.length - age))
    }

    /// What a queue has waiting, from the next Tick on.
    pub fn waiting(self, numbers: &[f32]) -> impl Iterator<Item = f32> {
        (1..=self.length).map(move |ticks| numbers[self.cell(self.ahead(ticks))])
    }

    /// Newest first, and only those that were live.
    fn samples(self, opcode: Opcode, numbers: &[f32]) -> Vec<f32> {
        let at = |row| numbers[self.cell(row)];
        let count = match opcode {
            Opcode::Mean => at(self.length + MEAN_COUNT) as usize,
            Opcode::Fit => at(self.length + FIT_COUNT) as usize,
            _ => usize::MAX,
        };
        let holds_sum = |row| opcode == Opcode::Mean && row >= self.first_of_tail() && row + 1 < self.length;
        self.rows().take(count).map(|row| if holds_sum(row) { at(row) - at(row + 1) } else { at(row) }).collect()
    }

    /// The rows from here on were written in the last block, and those before in this one.
    fn first_of_tail(self) -> u32 {
        self.ahead(1)
    }

    fn store_sum(self, row: u32, sum: f64, cells: &mut [f32]) {
        cells[self.cell(self.length + row)] = sum as f32;
        cells[self.cell(self.length + row + 1)] = (sum - f64::from(sum as f32)) as f32;
    }

    /// Fills this ring from another, passing each value through `convert`.
    pub fn refill(self, opcode: Opcode, cells: &mut [f32], old: Self, numbers: &[f32], convert: impl Fn(f32) -> f32) {
        if opcode == Opcode::Queue {
            // What is due later than the longest delay now allowed comes at that delay.
            for (ticks, value) in (1..).zip(old.waiting(numbers)) {
                let cell = &mut cells[self.cell(self.ahead(self.length.min(ticks)))];
                *cell = convert(*cell + convert(value));
            }
            return;
        }
        let samples: Vec<f32> =
            old.samples(opcode, numbers).into_iter().take(self.length as usize).map(convert).collect();
        let before = samples.last().filter(|_| opcode == Opcode::Lag).unwrap_or(&0.0);
        for (row, &value) in self.rows().zip(samples.iter().chain(std::iter::repeat(before))) {
            cells[self.cell(row)] = value;
        }
        match opcode {
            Opcode::Mean => self.sum_for_mean(samples.len(), cells),
            Opcode::Fit => self.sum_for_fit(&samples, cells),
            _ => {}
        }
    }

    fn sum_for_mean(self, count: usize, cells: &mut [f32]) {
        let head = (0..self.first_of_tail()).map(|row| f64::from(cells[self.cell(row)])).sum();
        self.store_sum(0, head, cells);
        let mut tail = 0.0;
        for row in (self.first_of_tail()..self.length).rev() {
            tail += f64::from(cells[self.cell(row)]);
            cells[self.cell(row)] = tail as f32;
        }
        cells[self.cell(self.length + MEAN_COUNT)] = count as f32;
    }

    fn sum_for_fit(self, samples: &[f32], cells: &mut [f32]) {
        for (first, rows) in [(0, 0..self.first_of_tail()), (FIT_TAIL, self.first_of_tail()..self.length)] {
            let sums = rows.fold([0.0; 4], |sums: [f64; 4], row| {
                let (y, p) = (f64::from(cells[self.cell(row)]), f64::from(row));
                [sums[0] + y, sums[1] + p * y, sums[2] + p * p * y, sums[3] + y * y]
            });
            sums.into_iter().zip(0..).for_each(|(sum, nth)| self.store_sum(first + 2 * nth, sum, cells));
        }
        let calm = samples.windows(2).take_while(|pair| (pair[0] - pair[1]).abs() <= crate::lower::SLACK).count();
        cells[self.cell(self.length + FIT_COUNT)] = samples.len() as f32;
        cells[self.cell(self.length + FIT_CALM)] = calm as f32;
        cells[self.cell(self.length + FIT_LATEST)] = cells[self.cell(self.now())];
    }
}
