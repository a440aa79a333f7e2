//! How far a flow has got. State belongs to nodes, so an agent named twice works twice.

use super::Flow;
use crate::base::AgentName;

/// One mention of an agent. Ids rise from left to right.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NodeId(usize);

pub struct Progress {
    nodes: Vec<Node>,
    last: Vec<NodeId>,
}

struct Node {
    agent: AgentName,
    after: Vec<NodeId>,
    state: State,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Waiting,
    Running,
    Passed,
}

impl Progress {
    pub fn new(flow: &Flow) -> Self {
        let mut progress = Self { nodes: Vec::new(), last: Vec::new() };
        progress.last = progress.add(flow, Vec::new());
        progress
    }

    /// Adds a flow that follows `after`, and returns its last nodes.
    fn add(&mut self, flow: &Flow, after: Vec<NodeId>) -> Vec<NodeId> {
        match flow {
            Flow::Agent(agent, _) => {
                self.nodes.push(Node { agent: agent.clone(), after, state: State::Waiting });
                vec![NodeId(self.nodes.len() - 1)]
            }
            Flow::Seq(parts) => parts.iter().fold(after, |after, part| self.add(part, after)),
            Flow::Par(parts) => {
                parts.iter().flat_map(|part| self.add(part, after.clone())).collect()
            }
        }
    }

    pub fn agent(&self, node: NodeId) -> &AgentName {
        &self.nodes[node.0].agent
    }

    /// The nodes just before this one.
    pub fn before(&self, node: NodeId) -> &[NodeId] {
        &self.nodes[node.0].after
    }

    /// The nodes that end the flow.
    pub fn last(&self) -> &[NodeId] {
        &self.last
    }

    /// Whether `later` waits for `earlier`, directly or not.
    pub fn leads_to(&self, earlier: NodeId, later: NodeId) -> bool {
        self.reach(earlier)[later.0] && earlier != later
    }

    /// Starts the leftmost node that may start. A node that never passes unlocks nothing.
    pub fn start_next(&mut self) -> Option<NodeId> {
        let passed = |id: &NodeId| self.nodes[id.0].state == State::Passed;
        let ready = |node: &Node| node.state == State::Waiting && node.after.iter().all(passed);
        let next = self.nodes.iter().position(ready)?;
        self.nodes[next].state = State::Running;
        Some(NodeId(next))
    }

    pub fn pass(&mut self, node: NodeId) {
        self.nodes[node.0].state = State::Passed;
    }

    /// Makes a node and all that follow it wait to run again. None of them may still be at work.
    pub fn reopen(&mut self, node: NodeId) {
        let stale = self.reach(node);
        for (node, _) in self.nodes.iter_mut().zip(stale).filter(|(_, stale)| *stale) {
            node.state = State::Waiting;
        }
    }

    fn reach(&self, from: NodeId) -> Vec<bool> {
        let mut reached = vec![false; self.nodes.len()];
        for (id, node) in self.nodes.iter().enumerate() {
            reached[id] = id == from.0 || node.after.iter().any(|before| reached[before.0]);
        }
        reached
    }
}
