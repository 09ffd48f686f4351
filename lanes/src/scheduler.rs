//! Puts each job into the earliest stage that its variables allow, beside the jobs that are like it.

use foldhash::{HashMap, HashSet};
use worldscript_stdlib::Precision;

use crate::arguments::width;
use crate::group::{CHUNK, ChunkPool, Group};
use crate::job::{Family, Job, Touch, Use};
use crate::kernels::prefetch;
use crate::opcode::Kind;
use crate::recorder::{Order, Tape};
use crate::schedule::{Location, Locations, Member, Schedule};
use crate::{PlanError, fusion};

/// The stamps of so many orders are prefetched together.
const LOOKAHEAD: usize = 32;
/// The arguments in which a job usually differs from its like.
const USUAL_ARGS: usize = 10;
/// With fewer lanes, dispatching a batch costs more than giving each lane its joins.
const FEW_LANES: usize = 256;
/// Marks the number of a form as that of all small groups which differ from it only in their joins.
const KIN: u32 = 1 << 30;

#[derive(Default)]
pub(crate) struct Scheduler {
    forms: Vec<Form>,
    /// By variable, when it was last written and when it was last read.
    stamps: Vec<[Stamp; 2]>,
    groups: Vec<Group>,
    /// So many of the groups came before the last barrier.
    closed: usize,
    chunks: ChunkPool,
    pub precision: Precision,
    /// Whether some job reads, in other lanes than its own, a variable that it writes.
    has_race: bool,
    locations: Vec<Location>,
    /// The group of a stage, form and family, or for the jobs of a population of a stage and population.
    index: HashMap<(u32, u32, Family), u32>,
    /// No job of the world goes into an earlier stage than this.
    floor: u32,
    last_world_stage: u32,
}

struct Form {
    job: Job,
    /// Each with the position of its word in place of that of its argument.
    touches: Vec<Touch>,
    /// The words of the variables that it reads in other lanes than its own.
    crossing: Vec<usize>,
}

impl Form {
    fn new(job: Job) -> Self {
        let crossing =
            (0..job.uses.len()).filter(|&arg| matches!(job.uses[arg], Use::Inherit(_) | Use::Pick | Use::Across));
        let width = width(job.args.precision);
        let touches = job.touches().map(|touch| Touch { arg: touch.arg * width, ..touch }).collect();
        Self { touches, crossing: crossing.map(|arg| arg * width).collect(), job }
    }

    /// Splits its arguments off the front of a tape's.
    #[inline]
    fn take<'a>(&self, args: &mut &'a [u32]) -> &'a [u32] {
        args.split_off(..self.job.args.words.len()).expect("they were written with the order")
    }
}

/// When a variable was last touched: twice the stage, plus 1 unless a lane of a population touched only its own.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Stamp(u32);

impl Stamp {
    fn new(stage: u32, own_lane: bool) -> Self {
        Self(2 * stage + u32::from(!own_lane))
    }

    /// The jobs of a population run in order within a stage, so they need not wait for each other.
    fn first_free_stage(self, own_lane: bool) -> u32 {
        (self.0 + 2 - u32::from(own_lane)) / 2
    }
}

impl Scheduler {
    /// Room that is never used costs no memory, while growing would copy and leave holes behind.
    pub fn new(jobs: usize, precision: Precision) -> Self {
        let (stamps, locations) = (Vec::with_capacity(jobs), Vec::with_capacity(jobs));
        Self {
            stamps,
            locations,
            chunks: ChunkPool::with_capacity(USUAL_ARGS * jobs / CHUNK),
            precision,
            ..Self::default()
        }
    }

    /// Adds the form that has the next number.
    pub fn declare(&mut self, job: Job) {
        self.forms.push(Form::new(job));
    }

    pub fn jobs(&self) -> usize {
        self.locations.len()
    }

    pub fn barrier(&mut self) {
        self.floor = self.last_world_stage + 1;
        let next = ChunkPool::with_capacity(self.chunks.capacity());
        Group::close_all(&mut self.groups[self.closed..], std::mem::replace(&mut self.chunks, next));
        self.closed = self.groups.len();
    }

    /// Carries out the orders of a tape, given the id behind each placeholder, and how many variables there are so far.
    pub fn read(&mut self, Tape { orders, words, .. }: &mut Tape, ids: &[u32], vars: usize) {
        self.stamps.resize(vars, Default::default());
        let mut rest = &mut words[..];
        for few in orders.chunks(LOOKAHEAD) {
            let length = few.iter().fold(0, |first, order| first + self.resolve(order.form, &mut rest[first..], ids));
            let mut args = &*rest.split_off_mut(..length).expect("they were written with the orders");
            for &Order { form, family, instances, fold } in few {
                let own = self.forms[form as usize].take(&mut args);
                if fold.is_some() && self.forms[form as usize].job.population.is_some() {
                    let stage = self.claim_stage(form, own);
                    self.groups.push(Group::new(stage, &self.forms[form as usize].job, own, fold));
                } else {
                    let location = self.place(form, family, instances, own);
                    self.locations.extend(fold.is_none().then_some(location));
                }
            }
        }
    }

    /// Replaces the placeholders among an order's arguments, and asks for its variables' stamps. Gives how many it has.
    #[inline]
    fn resolve(&self, form: u32, args: &mut [u32], ids: &[u32]) -> usize {
        let Form { job, touches, .. } = &self.forms[form as usize];
        for touch in touches {
            let given = args[touch.arg];
            let id = *ids.get(Tape::placeholder(given as usize) as usize).unwrap_or(&given);
            args[touch.arg] = id;
            prefetch(&raw const self.stamps[id as usize]);
        }
        job.args.words.len()
    }

    #[inline]
    fn place(&mut self, form: u32, family: Family, instances: u8, args: &[u32]) -> Location {
        let stage = self.claim_stage(form, args);
        let job = &self.forms[form as usize].job;
        let key = match job.population {
            Some(population) => (stage, u32::MAX - job.occasion as u32, Family::new(population)),
            None => (stage, form, family),
        };
        let location = match self.index.get(&key) {
            Some(&batch) => {
                Location { batch, at: self.groups[batch as usize].admit(job, args, &mut self.chunks) as u32 }
            }
            None => {
                let batch = self.groups.len() as u32;
                self.index.insert(key, batch);
                self.groups.push(Group::new(stage, job, args, None));
                self.groups[batch as usize].job.family = family;
                Location { batch, at: 0 }
            }
        };
        if instances > 0 {
            let group = &mut self.groups[location.batch as usize];
            (1..instances).for_each(|_| _ = group.admit(job, args, &mut self.chunks));
            group.instances.extend(0..instances);
        }
        location
    }

    /// The first stage in which a job sees what earlier jobs wrote and spoils nothing that they read.
    #[inline]
    fn claim_stage(&mut self, form: u32, args: &[u32]) -> u32 {
        let Form { job, touches, crossing } = &self.forms[form as usize];
        if !crossing.is_empty() {
            let crossed: HashSet<u32> = crossing.iter().map(|&arg| args[arg]).collect();
            self.has_race |= touches.iter().any(|touch| touch.writes && crossed.contains(&args[touch.arg]));
        }
        let mut stage = if job.population.is_none() { self.floor.max(1) } else { 1 };
        for &Touch { arg, writes, own_lane } in touches {
            let [written, read] = self.stamps[args[arg] as usize];
            stage = stage.max(if writes { written.max(read) } else { written }.first_free_stage(own_lane));
        }
        for &Touch { arg, writes, own_lane } in touches {
            let stamp = &mut self.stamps[args[arg] as usize][usize::from(!writes)];
            *stamp = Stamp::new(stage, own_lane).max(*stamp);
        }
        if job.population.is_none() {
            self.last_world_stage = self.last_world_stage.max(stage);
        }
        stage
    }

    pub fn close(self, vars: usize, members: Vec<Member>) -> Result<Schedule, PlanError> {
        PlanError::unless(!self.has_race, "a job reads across lanes what it writes")?;
        let Self { stamps, mut groups, closed, chunks, locations, precision, index, .. } = self;
        drop(stamps);
        Group::close_all(&mut groups[closed..], chunks);
        let mut hosts = fusion::fuse(&mut groups);
        join_parts(index, &mut groups, &mut hosts);
        let mut groups: Vec<_> =
            groups.into_iter().zip(0..).filter(|&(_, own)| hosts[own as usize].batch == own).collect();
        // In the same order of families in every stage, a thread mostly reads what it wrote itself.
        groups.sort_by_key(|(group, _)| (group.stage, group.job.family));
        let mut batch_of = vec![0; hosts.len()];
        groups.iter().zip(0..).for_each(|(&(_, group), batch)| batch_of[group as usize] = batch);
        let groups: Vec<_> = groups.into_iter().map(|(group, _)| group).collect();
        let moved = |location: &Location| {
            let host = hosts[location.batch as usize];
            Location { batch: batch_of[host.batch as usize], at: host.at + location.at }
        };
        let (locations, short_columns) = (Locations::new(&groups, locations.iter().map(moved)), Vec::new());
        Ok(Schedule { precision, vars, members, short_columns, groups, locations, is_of_copies: false })
    }
}

/// Lays groups end to end in the first of them, and notes that as their host. So it does with the parts of a family, and
/// with small groups that differ only in their joins.
fn join_parts(index: HashMap<(u32, u32, Family), u32>, groups: &mut [Group], hosts: &mut [Location]) {
    let (mut parts, mut kin) = (Vec::from_iter(index), HashMap::default());
    parts.sort_unstable();
    for ((_, form, family), group) in &mut parts {
        let Group { job, lanes, instances, .. } = &groups[*group as usize];
        if job.population.is_none() && *family == Family::default() && *lanes < FEW_LANES {
            let operands =
                Vec::from_iter(job.kinded_operands().filter(|&(_, kind)| kind != Kind::Joins).map(|it| it.0));
            *form =
                KIN | *kin.entry((&job.code, operands, &job.uses, job.occasion, instances.is_empty())).or_insert(*form);
        }
    }
    drop(kin);
    parts.sort_unstable();
    let whole = |&((stage, form, family), _): &((u32, u32, Family), u32)| (stage, form, family.whole());
    for of_family in parts.chunk_by(|one, other| whole(one) == whole(other)) {
        let batch = of_family[0].1;
        for &(_, part) in &of_family[1..] {
            let [host, own] = groups.get_disjoint_mut([batch as usize, part as usize]).expect("they differ");
            hosts[part as usize] = Location { batch, at: host.extend(own) as u32 };
        }
    }
}
