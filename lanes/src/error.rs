/// Why some jobs do not become a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlanError {
    /// They break a rule on which the kernels rest. That is a mistake of whoever wrote them, not of a program.
    Unsound(&'static str),
    /// The system refused the memory.
    OutOfMemory,
}

impl PlanError {
    #[inline]
    pub(crate) fn unless(holds: bool, flaw: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::Unsound(flaw)) }
    }
}
