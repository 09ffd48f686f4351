//! Reads and feeds a field for all of a population's instances at once, and removes instances.

use worldscript_bytecode::{FieldId, NameError, Readable};
use worldscript_grammar::message;

use crate::names::population_named;
use crate::number::Rounding;
use crate::quoting::excerpt;
use crate::{Error, ErrorKind, Result, World};

impl World {
    /// A field such as `单车.车速`, with a value for each instance, as output prints it.
    pub fn column(&self, name: &str) -> Result<Vec<f64>> {
        let field = self.field_named(name)?;
        let rounding = Rounding::of(self.program(), Readable::Field(field, 0));
        Ok(self.vm.column(field).iter().map(|value| rounding.round(value)).collect())
    }

    /// A reading for each instance, for the next Tick. NaN is no reading.
    pub fn feed_column(&mut self, name: &str, readings: &[f64]) -> Result<()> {
        let field = self.field_named(name)?;
        let (count, given) = (self.count(self.program().scope(field)), readings.len());
        if given != count as usize {
            return Err(Error::input(message!(
                "`{name}` needs {count} readings, one for each instance, not {given}",
                "`{name}` 需要 {count} 个读数（每个实例一个），而不是 {given} 个"
            )));
        }
        let mut readings = (0..).zip(readings).filter(|(_, value)| !value.is_nan());
        Ok(readings.try_for_each(|(instance, &value)| self.vm.feed(field, instance, value))?)
    }

    /// Removes an instance of an open population, with all that it has. Its members are left with no parent.
    pub fn remove(&mut self, state: &str, id: &str) -> Result<()> {
        let state = population_named(self.program(), state)?;
        let (members, name) = (self.instances().of(Some(state)), format!("{}[{id}]", self.program().state_name(state)));
        let row = members.find(id).ok_or_else(|| NameError::no_instance(&name, members))?;
        Ok(self.vm.remove(state, row)?)
    }

    fn field_named(&self, name: &str) -> Result<FieldId> {
        self.program().find_field(name).ok_or_else(|| {
            // Reading knows best what is wrong with a name, unless it is something other than a whole field.
            self.probe(name).err().unwrap_or_else(|| {
                let name = excerpt(name);
                let fault = message!(
                    "`{name}` is not a whole field, as `STATE.FIELD` is",
                    "`{name}` 不是 `状态.字段` 这样的完整字段"
                );
                Error::new(ErrorKind::Name, fault)
            })
        })
    }
}
