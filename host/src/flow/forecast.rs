//! Finds flows that can never finish, whatever agents answer and whichever flags are set.

use std::collections::{BTreeMap, BTreeSet};

use super::{Condition, Fault, Flow};
use crate::base::AgentName;

type Members<'a> = BTreeSet<&'a AgentName>;

/// The first place where the flow is bound to get stuck. It errs towards finding none.
pub fn forecast(flow: &Flow, when: &BTreeMap<AgentName, Condition>) -> Result<(), Fault> {
    let mut forecast = Forecast { when, may: Members::new() };
    // Each round may find that more members can answer, which may open the way for others.
    loop {
        let known = forecast.may.len();
        let result = forecast.visit(flow, &Members::new());
        if forecast.may.len() == known {
            return result.map(drop);
        }
    }
}

struct Forecast<'a> {
    when: &'a BTreeMap<AgentName, Condition>,
    /// Who may answer, in some run.
    may: Members<'a>,
}

impl<'a> Forecast<'a> {
    /// Given who must have answered before a flow, who must have after it.
    fn visit(&mut self, flow: &'a Flow, before: &Members<'a>) -> Result<Members<'a>, Fault> {
        let never = |what: String, at: &std::ops::Range<usize>| Fault {
            message: format!("the flow can never finish: {what}"),
            hint: "by then, that cannot be true".into(),
            at: at.clone(),
        };
        match flow {
            Flow::Member(who) => {
                if let Some(when) =
                    self.when.get(&who.name).filter(|when| !self.may_hold(when, before))
                {
                    return Err(never(format!("`{}` waits for {when}", who.name), &who.at));
                }
                self.may.insert(&who.name);
                Ok(before | &Members::from([&who.name]))
            }
            Flow::Seq(parts) => {
                parts.iter().try_fold(before.clone(), |before, part| self.visit(part, &before))
            }
            Flow::Par(_) | Flow::Graph(_) => {
                // One that is stuck must not hide that the others can answer.
                let results: Vec<_> =
                    flow.parts().into_iter().map(|part| self.visit(part, before)).collect();
                results.into_iter().try_fold(before.clone(), |all, after| Ok(&all | &after?))
            }
            Flow::Gate { body, until, at, .. } => {
                let after = self.visit(body, before)?;
                if self.may_hold(until, &after) {
                    Ok(after)
                } else {
                    Err(never(format!("this gate waits for {until}"), at))
                }
            }
            Flow::Choice { branches, at } => {
                let open: Vec<_> =
                    branches.iter().filter(|(when, _)| self.may_hold(when, before)).collect();
                let results: Vec<_> =
                    open.into_iter().map(|(_, flow)| self.visit(flow, before)).collect();
                let either = |a: Result<Members<'a>, _>, b| match (a, b) {
                    (Ok(a), Ok(b)) => Ok(&a & &b),
                    (Ok(only), Err(_)) | (Err(_), Ok(only)) => Ok(only),
                    (stuck, _) => stuck,
                };
                let none = || Err(never("no branch of this choice can be taken".into(), at));
                results.into_iter().reduce(either).unwrap_or_else(none)
            }
        }
    }

    fn may_hold(&self, condition: &Condition, answered: &Members) -> bool {
        let holds = condition.eval(&mut |atom| match atom {
            Condition::Responded(who) if answered.contains(&who.name) => Some(true),
            Condition::Responded(who) | Condition::Passed(who) if !self.may.contains(&who.name) => {
                Some(false)
            }
            _ => None,
        });
        holds != Some(false)
    }
}
