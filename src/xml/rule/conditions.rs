//! The pre- and post-conditions that any node can have.

use std::sync::Arc;

use super::gate::{Admission, Keeper, gate};
use super::{Look, Part};
use crate::cx::or_halt::raise;
use crate::model::outline::Names;
use crate::node::kit::*;
use crate::xml::diagnostic::ErrorKind;
use crate::xml::document::Condition;
use crate::xml::port::{Script, Slot};

/// `node` under a helper that runs these scripts, which are in the order of their conditions. If
/// the node has a `defect`, the helper ends with that error instead of starting it.
pub(crate) fn with_conditions(
    node: Part,
    scripts: Vec<(Condition, Script)>,
    defect: Option<ErrorKind>,
) -> Part {
    if scripts.is_empty() && defect.is_none() {
        return node;
    }
    let names = Names { is_helper: true, stable_id: None, ..(*node.label().names).clone() };
    let mut helper = gate(Conditions { scripts, defect }, vec![node]);
    *helper.label_mut().names = names;
    helper
}

struct Conditions {
    scripts: Vec<(Condition, Script)>,
    defect: Option<ErrorKind>,
}

impl Conditions {
    fn get(&self, wanted: Condition) -> Option<&Script> {
        self.scripts.iter().find(|(condition, _)| *condition == wanted).map(|(_, script)| script)
    }

    fn run(&self, condition: Condition, look: Look<'_>) -> Outcome {
        let script = self
            .get(condition)
            .filter(|_| look.probe.is_none_or(|it| it.tests != Tests::Conditions));
        script
            .map_or(Ok(()), |script| look.ask(|| script.run(look.board()).map(|()| true)).map(drop))
    }
}

impl Keeper for Conditions {
    fn keys(&self) -> Vec<&Arc<Slot>> {
        self.get(Condition::While).into_iter().flat_map(Script::keys).collect()
    }

    fn admit(&self, look: Look<'_>) -> Result<Admission, Halt> {
        for (condition, script) in &self.scripts {
            let outcome = match condition {
                Condition::FailureIf => Err(Halt::Failed),
                Condition::SuccessIf => Ok(()),
                Condition::SkipIf => Err(Halt::Skipped),
                _ => break,
            };
            if look.holds(script)? {
                look.note(format_args!("its `{}` is true", condition.attribute()));
                return Ok(Admission::End(outcome));
            }
        }
        match (self.recheck(look)?, &self.defect) {
            (Admission::Enter, Some(defect)) => Err(raise(defect.clone())),
            (admission, _) => Ok(admission),
        }
    }

    fn rechecks(&self) -> bool {
        self.get(Condition::While).is_some()
    }

    fn recheck(&self, look: Look<'_>) -> Result<Admission, Halt> {
        let holds = self.get(Condition::While).map_or(Ok(true), |test| look.holds(test))?;
        if holds {
            return Ok(Admission::Enter);
        }
        look.note(format_args!("its `{}` is false", Condition::While.attribute()));
        Ok(Admission::End(Err(Halt::Skipped)))
    }

    fn ended(&self, look: Look<'_>, outcome: Outcome) -> Outcome {
        match outcome {
            Ok(()) => self.run(Condition::OnSuccess, look)?,
            Err(Halt::Failed) => self.run(Condition::OnFailure, look)?,
            Err(_) => return outcome,
        }
        self.run(Condition::Post, look).and(outcome)
    }

    fn halted(&self, look: Look<'_>) -> Outcome {
        self.run(Condition::OnHalted, look)
    }
}
