//! Feedback loops. A graph can have exponentially many, so only the shortest through each edge is looked for.

use super::{CausalGraph, Node, Pace};
use crate::{Image, Sign};

/// A loop is put into words up to this many nodes.
const SHOWN: usize = 16;
const UNSEEN: u32 = u32::MAX;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loop {
    /// Each acts on the next, and the last on the first.
    pub nodes: Vec<Node>,
    /// A positive loop reinforces a change, and a negative one balances it.
    pub sign: Sign,
    /// Whether it passes through a `反馈→`.
    pub feedback: bool,
}

impl Loop {
    /// `室温 → 加热 → 功率 → 室温`.
    pub fn words(&self, image: &Image) -> String {
        let mut names: Vec<_> = self.nodes.iter().take(SHOWN).map(|node| node.name(image)).collect();
        names.extend((self.nodes.len() > SHOWN).then(|| "…".to_owned()));
        names.extend(names.first().cloned());
        names.join(" → ")
    }
}

impl CausalGraph {
    /// Up to `most` different loops, those through a `反馈→` first. If there are fewer, every edge that lies on any loop
    /// lies on one of these. Each takes linear time at worst.
    pub fn loops(&self, most: usize) -> Vec<Loop> {
        let components = self.components();
        let within = |arc: usize| components[self.arcs[arc].from as usize] == components[self.arcs[arc].to as usize];
        let feeding_back = (0..self.arcs.len()).filter(|&arc| self.arcs[arc].pace == Pace::Feedback);
        let mut covered = vec![false; self.arcs.len()];
        let mut entries = vec![None; self.node_count()];
        let mut loops = Vec::new();
        for arc in feeding_back.chain(0..self.arcs.len()) {
            if loops.len() == most {
                break;
            }
            if within(arc) && !covered[arc] {
                let arcs = self.shortest_loop(arc, within, &mut entries);
                arcs.iter().for_each(|&arc| covered[arc] = true);
                loops.push(self.describe(arcs));
            }
        }
        loops
    }

    /// Searches breadth first from the end of an arc back to its start. `entries` is lent empty and returned so.
    fn shortest_loop(&self, first: usize, within: impl Fn(usize) -> bool, entries: &mut [Option<usize>]) -> Vec<usize> {
        let (start, goal) = (self.arcs[first].to, self.arcs[first].from);
        entries[start as usize] = Some(first);
        let (mut queue, mut head) = (vec![start], 0);
        while entries[goal as usize].is_none() {
            for arc in self.arcs_from(queue[head]).filter(|&arc| within(arc)) {
                let to = self.arcs[arc].to;
                if entries[to as usize].is_none() {
                    entries[to as usize] = Some(arc);
                    queue.push(to);
                }
            }
            head += 1;
        }
        let before = |&arc: &usize| entries[self.arcs[arc].from as usize].filter(|_| arc != first);
        let mut arcs: Vec<_> = std::iter::successors(entries[goal as usize], before).collect();
        arcs.reverse();
        queue.into_iter().for_each(|node| entries[node as usize] = None);
        arcs
    }

    fn describe(&self, mut arcs: Vec<usize>) -> Loop {
        let least = (0..arcs.len()).min_by_key(|&at| arcs[at]).unwrap_or(0);
        arcs.rotate_left(least);
        let arcs = || arcs.iter().map(|&arc| self.arcs[arc]);
        Loop {
            nodes: arcs().map(|arc| self.node(arc.from)).collect(),
            sign: arcs().fold(Sign::Positive, |sign, arc| sign * arc.sign),
            feedback: arcs().any(|arc| arc.pace == Pace::Feedback),
        }
    }

    /// Labels each node with a member of its strongly connected component, by Gabow's path-based search. The path is
    /// kept on the heap, since it can be as long as the program.
    fn components(&self) -> Vec<u32> {
        let mut components = vec![UNSEEN; self.node_count()];
        // The nodes that have no component yet, each node's position among them, and the positions that may start one.
        let (mut open, mut positions, mut roots) = (Vec::new(), components.clone(), Vec::new());
        let mut path = Vec::new();
        for origin in 0..self.node_count() as u32 {
            let mut next = Some(origin);
            loop {
                match next.map(|node| (node, positions[node as usize])) {
                    Some((node, UNSEEN)) => {
                        positions[node as usize] = open.len() as u32;
                        roots.push(open.len() as u32);
                        open.push(node);
                        path.push((node, self.arcs_from(node)));
                    }
                    Some((node, position)) if components[node as usize] == UNSEEN => {
                        while roots.pop_if(|root| *root > position).is_some() {}
                    }
                    _ => {}
                }
                let Some((node, arcs)) = path.last_mut() else { break };
                next = arcs.next().map(|arc| self.arcs[arc].to);
                if next.is_none() {
                    if let Some(root) = roots.pop_if(|root| *root == positions[*node as usize]) {
                        open.drain(root as usize..).for_each(|member| components[member as usize] = *node);
                    }
                    path.pop();
                }
            }
        }
        components
    }
}
