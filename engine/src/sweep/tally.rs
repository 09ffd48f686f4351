//! What runs keep of a value over their Ticks. Each number is in a list by run, so that a Tick of many is one pass.

use worldscript_vm::Vectors;

#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// These three leave out the Ticks on which it had no value, and are NaN if it never had one.
    pub min: f64,
    pub mean: f64,
    pub max: f64,
    pub last: f64,
}

/// How far a value was from a column, on the Ticks on which both had one.
#[derive(Clone, Copy, Debug)]
pub struct Errors {
    pub root_mean_square: f64,
    pub mean_absolute: f64,
    /// The mean of the value less the column.
    pub bias: f64,
}

#[derive(Clone)]
pub(super) struct Tally {
    /// Where the Tick's values are to be put.
    pub values: Vec<f64>,
    counts: Vec<f64>,
    /// The sum and two more numbers: the least and the greatest, or of errors the sums of sizes and of squares.
    sums: [Vec<f64>; 3],
    vectors: Vectors,
}

impl Tally {
    pub fn of_values(runs: usize) -> Self {
        Self::new(runs, [0.0, f64::INFINITY, f64::NEG_INFINITY])
    }

    pub fn of_errors(runs: usize) -> Self {
        Self::new(runs, [0.0; 3])
    }

    fn new(runs: usize, starts: [f64; 3]) -> Self {
        let sums = starts.map(|start| vec![start; runs]);
        Self { values: vec![f64::NAN; runs], counts: vec![0.0; runs], sums, vectors: Vectors::default() }
    }

    #[inline(always)]
    fn add(&mut self, less: f64, join: impl Fn([f64; 2], [f64; 2]) -> [f64; 2]) {
        let Self { values, counts, sums: [sums, seconds, thirds], vectors } = self;
        let each = values.iter().zip(counts).zip(sums).zip(seconds).zip(thirds);
        vectors.run(
            #[inline(always)]
            || {
                for ((((value, count), sum), second), third) in each {
                    let value = value - less;
                    let [weight, known] = if value.is_nan() { [0.0; 2] } else { [1.0, value] };
                    (*count, *sum, [*second, *third]) =
                        (*count + weight, *sum + known, join([*second, *third], [value, known]));
                }
            },
        );
    }

    /// A comparison with NaN fails, which leaves the extremes alone.
    pub fn add_values(&mut self) {
        self.add(0.0, |[min, max], [value, _]| {
            [if value < min { value } else { min }, if value > max { value } else { max }]
        });
    }

    pub fn add_errors(&mut self, measured: f64) {
        self.add(measured, |[sizes, squares], [_, error]| [sizes + error.abs(), squares + error * error]);
    }

    pub fn extent(&self, run: usize) -> Extent {
        let [sum, min, max] =
            self.sums.each_ref().map(|sums| if self.counts[run] > 0.0 { sums[run] } else { f64::NAN });
        Extent { min, mean: sum / self.counts[run], max, last: self.values[run] }
    }

    pub fn errors(&self, run: usize) -> Errors {
        let [bias, mean_absolute, square] = self.sums.each_ref().map(|sums| sums[run] / self.counts[run]);
        Errors { root_mean_square: square.sqrt(), mean_absolute, bias }
    }
}
