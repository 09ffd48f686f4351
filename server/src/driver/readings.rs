//! Takes readings for the next Tick.

use foldhash::HashSet;
use serde::Serialize;
use worldscript::bytecode::FieldId;
use worldscript::{Result, message};

use super::Driver;
use crate::fault::Fault;
use crate::record::{Batch, Record};

/// The most readings that may wait for one Tick.
const MOST_PENDING: usize = 16 << 20;

/// What one request or message holds.
pub struct Delivery {
    pub batch: Batch,
    pub scenario: Option<String>,
    /// Whether it may be of any age, as a message is that a broker has retained.
    pub is_stale: bool,
}

#[derive(Serialize)]
pub struct Receipt {
    pub accepted: usize,
    /// The Tick that reads them.
    pub tick: u64,
}

impl Driver {
    /// A stale reading is better than none, so it counts only as a field's first.
    pub fn take_deliveries(&mut self, deliveries: Vec<Result<Delivery>>) -> Vec<Result<Receipt, Fault>> {
        let world = self.served.world.vm();
        let stale = deliveries.iter().flatten().filter(|it| it.is_stale).flat_map(|it| it.batch.places());
        let mut unread: HashSet<(FieldId, u32)> = stale.filter(|&(field, row)| !world.is_fed(field, row)).collect();
        if !unread.is_empty() {
            world.pending().for_each(|place| _ = unread.remove(&place));
        }
        let mut take = |mut delivery: Delivery| {
            if delivery.is_stale {
                delivery.batch = delivery.batch.filter(|place| unread.remove(&place));
                delivery.scenario.take_if(|_| self.served.world.tick() > 0);
            } else if !unread.is_empty() {
                delivery.batch.places().for_each(|place| _ = unread.remove(&place));
            }
            self.take_delivery(delivery)
        };
        deliveries.into_iter().map(|delivery| take(delivery?)).collect()
    }

    fn take_delivery(&mut self, Delivery { batch, scenario, is_stale }: Delivery) -> Result<Receipt, Fault> {
        let accepted = batch.len();
        if self.pending_readings + accepted > MOST_PENDING {
            return Err(Fault::busy(message!(
                "{MOST_PENDING} readings are already waiting for the next Tick",
                "已有 {MOST_PENDING} 个读数在等待下一个 Tick"
            )));
        }
        scenario.map_or(Ok(()), |name| self.record(Record::Scenario(name)))?;
        self.pending_readings += accepted;
        self.clock.readings += accepted as u64;
        self.sensors.hear(&batch, is_stale);
        if accepted > 0 {
            self.record(Record::Readings(batch))?;
        }
        Ok(Receipt { accepted, tick: self.served.world.tick() + 1 })
    }
}
