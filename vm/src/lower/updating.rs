//! Stores the numbers of lowered jobs over their old ones, when a world is patched.

use smallvec::SmallVec;
use worldscript_bytecode::Program;
use worldscript_lanes::Machine;

use super::driver::Sink;
use super::prefetch::AHEAD;
use super::template::{Arguments, TemplateJob};
use super::{FirstJobs, Template, Unit};

pub(crate) struct Updating<'a> {
    pub program: &'a Program,
    pub machine: &'a mut Machine,
    pub first_jobs: &'a FirstJobs,
}

impl Sink for Updating<'_> {
    #[inline]
    fn take(&mut self, unit: Unit, template: &mut Template, arguments: &mut Arguments) {
        for (it, id) in template.jobs.iter_mut().zip(self.first_jobs.of(unit, self.program)..) {
            let TemplateJob { job, numbers, changed, .. } = &mut **it;
            numbers
                .iter()
                .for_each(|&[argument, at]| job.args.set_number(argument as usize, arguments.numbers[at as usize]));
            match changed {
                Some(changed) => self.machine.set_numbers(id, changed.iter().map(|&at| (at, job.args.number(at)))),
                None => self.machine.set_numbers(id, job.numbers()),
            }
        }
    }

    fn prefetch(&self, units: &[Unit]) {
        let jobs: SmallVec<[_; AHEAD]> = units.iter().map(|&unit| self.first_jobs.of(unit, self.program)).collect();
        self.machine.prefetch_numbers(&jobs);
    }
}
