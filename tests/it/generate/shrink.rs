//! Making a case that fails as small as it can be.

use super::Case;
use super::spec::{Composite, Decorator, Goal, Kind, Leaf, Parallel, Spec};

impl Case {
    /// Simplifies the case for as long as it still `fails`.
    pub(crate) fn shrink(mut self, fails: impl Fn(&Self) -> bool) -> Self {
        while let Some(simpler) = self.simpler().into_iter().find(&fails) {
            self = simpler;
        }
        self
    }

    fn simpler(&self) -> Vec<Self> {
        let mut cases = Vec::new();
        let mut propose = |change: &dyn Fn(&mut Self)| {
            let mut case = self.clone();
            change(&mut case);
            cases.push(case);
        };
        if !self.script.is_empty() {
            propose(&|case| case.script.truncate(case.script.len() / 2));
            propose(&|case| _ = case.script.pop());
        }
        for (index, tree) in self.trees.iter().enumerate() {
            for tree in tree.simpler() {
                propose(&|case| case.trees[index] = tree.clone());
            }
        }
        for (frame, cues) in self.script.iter().enumerate() {
            (0..cues.len()).for_each(|cue| propose(&|case| _ = case.script[frame].remove(cue)));
        }
        cases
    }
}

impl Spec {
    /// Trees that are one step simpler, and can stand where this one does.
    fn simpler(&self) -> Vec<Self> {
        if matches!(self.kind, Kind::Leaf(Leaf::Idle | Leaf::Succeed | Leaf::Fail)) {
            return Vec::new();
        }
        let constant = |leaf| Self { tag: self.tag, ..Self::leaf(leaf) };
        let is_state = |node: &Self| matches!(node.kind, Kind::Composite(Composite::State));
        let can_rise = |child: &&Self| {
            matches!(self.kind, Kind::Decorator(_)) || child.watched_guards().next().is_none()
        };
        let mut simpler = Vec::new();
        if !is_state(self) {
            let bodies =
                self.children.iter().map(|it| if is_state(it) { &it.children[0] } else { it });
            simpler.extend([Leaf::Idle, Leaf::Succeed, Leaf::Fail].map(constant));
            simpler.extend(bodies.filter(can_rise).cloned());
        }
        let mut propose = |change: &dyn Fn(&mut Self)| {
            let mut node = self.clone();
            change(&mut node);
            simpler.push(node);
        };
        if self.shape.is_some() {
            propose(&|node| node.shape = None);
        }
        if let Kind::Composite(Composite::States(rule)) = self.kind {
            for index in (0..rule.transitions.len()).filter(|&it| rule.transitions[it].is_some()) {
                let mut fewer = rule;
                fewer.transitions[index] = None;
                propose(&|node| node.kind = Kind::Composite(Composite::States(fewer)));
            }
        }
        for (index, child) in self.children.iter().enumerate() {
            if self.children.len() > self.fewest_children() {
                propose(&|node| _ = node.children.remove(index));
            }
            for child in child.simpler() {
                propose(&|node| node.children[index] = child.clone());
            }
        }
        simpler
    }

    fn fewest_children(&self) -> usize {
        match self.kind {
            Kind::Composite(Composite::Parallel(Parallel { goal, fail_at, .. })) => {
                let successes = if let Goal::Successes(count) = goal { count } else { 1 };
                successes.max(fail_at.unwrap_or(1))
            }
            Kind::Composite(Composite::Utility { .. }) => 3,
            Kind::Composite(Composite::IfThen | Composite::WhileDo)
            | Kind::Decorator(Decorator::RepeatUntil | Decorator::Service { .. })
            | Kind::Decorator(Decorator::Finally | Decorator::OnError) => 2,
            _ => 1,
        }
    }
}
