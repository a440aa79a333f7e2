//! Which model each agent gets.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Agent, ModelRef, ModelSpec, Plan, Preset, Program, Tuning, Tunings, find_model,
    models::address::{self, BadAddress},
    providers,
};
use crate::base::{AgentName, Secret, text};

#[derive(Debug)]
pub struct ModelChoice {
    pub models: BTreeMap<AgentName, ModelSpec>,
    /// What the user did not just say: what `auto` came to, an address, a window.
    pub note: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum NoModel {
    #[error(
        "no model is configured. Set a provider's key ({}), pass --model PROVIDER/NAME, or pass \
         --script FILE to run on scripted replies",
        text::list(providers::key_variables())
    )]
    Unset,
    #[error("{preset} needs an API key, and never uses your own login; set {variable}")]
    NoKey { preset: &'static str, variable: &'static str },
    #[error(
        "`{agent}` is {}, which speaks only the `{}` API, and `{label}` does not; give that agent \
         a `model` of its own, such as \"{}/NAME\"",
        preset.name, preset.api, preset.provider
    )]
    Unsuited { agent: AgentName, preset: &'static Preset, label: String },
    #[error("{origin} names `{label}`, which is not a model: {hint}")]
    Unknown { origin: &'static str, label: String, hint: String },
    #[error(
        "--model would change nothing, since every agent has a `model` or `runtime` of its own"
    )]
    Unused,
    #[error("the budget has `usd`, but `{0}` has no price; give it one in a [models] table")]
    Unpriced(String),
    #[error(transparent)]
    Address(#[from] BadAddress),
}

impl Plan {
    /// Gives each agent its model. `flag` is `--model`, which stands in for the team's `model`.
    pub fn choose_models_ambient(&self, flag: Option<&str>) -> Result<ModelChoice, NoModel> {
        self.choose_models_ambient_for(Agent::has_model, flag)
    }

    /// The same for only some agents.
    pub fn choose_models_ambient_for(
        &self,
        is_wanted: fn(&Agent) -> bool,
        flag: Option<&str>,
    ) -> Result<ModelChoice, NoModel> {
        let named = |origin, label: &str| {
            find_model(label, &self.models).map_err(|hint| NoModel::Unknown {
                origin,
                label: label.into(),
                hint,
            })
        };
        let flag = flag.filter(|label| *label != "auto").map(|label| named("--model", label));
        let (flag, mut flag_used, mut notes) = (flag.transpose()?, false, BTreeSet::new());
        let is_set = |name: &str| Secret::from_env(name).is_some();
        let mut auto = |preset: Option<&Preset>| -> Result<ModelSpec, NoModel> {
            let own = preset.and_then(|it| Some((it.name, providers::default_of(it.provider)?)));
            let (spec, cause) = match (std::env::var("CAVE_MODEL"), own) {
                (Ok(label), _) if !matches!(label.trim(), "" | "auto") => {
                    (named("CAVE_MODEL", label.trim())?, "CAVE_MODEL")
                }
                (_, Some((_, (spec, variable)))) if is_set(variable) => (spec, variable),
                (_, Some((preset, (_, variable)))) => Err(NoModel::NoKey { preset, variable })?,
                (_, None) => providers::first_with_key(is_set).ok_or(NoModel::Unset)?,
            };
            notes.insert(format!("model `auto` is {}, since {cause} is set", spec.label));
            Ok(spec)
        };

        let (mut models, mut remarks) = (BTreeMap::new(), BTreeSet::new());
        for (team, agent) in self.agents_in_teams().filter(|(_, agent)| is_wanted(agent)) {
            let preset = agent.program().and_then(Program::preset);
            let mut spec = match (&self.own_model(team, agent), &flag, &team.model) {
                (Some(ModelRef::Fixed(own)), ..) => (**own).clone(),
                (_, Some(flag), _) => {
                    flag_used = true;
                    flag.clone()
                }
                (None, None, ModelRef::Fixed(teams)) => (**teams).clone(),
                _ => match auto(preset) {
                    // A program of the user's own may need none.
                    Err(NoModel::Unset) if agent.program().is_some() => continue,
                    chosen => chosen?,
                },
            };
            check_fit(team, agent, &spec)?;
            let label = spec.label.clone();
            address::follow(&mut spec, |name| std::env::var(name).ok())?;
            if let Some(variable) = spec.moved_by {
                let url = spec.url.origin().ascii_serialization();
                remarks.insert(format!("{label} is at {url}, since {variable} is set"));
            }
            remarks.extend(spec.assumed_window().map(|tokens| {
                format!(
                    "warning: {label} is taken to hold {tokens} tokens; start Ollama with a larger \
                     OLLAMA_CONTEXT_LENGTH, and give that as `context_window` in a [models] table"
                )
            }));
            models.insert(agent.name.clone(), spec);
        }
        if flag.is_some() && !flag_used {
            return Err(NoModel::Unused);
        }
        let note = notes.into_iter().chain(remarks).reduce(|all, next| format!("{all}\n{next}"));
        Ok(ModelChoice { models, note })
    }

    /// Tunings that pin each agent to the model that it would get now. With no model configured,
    /// only what the files settle is pinned.
    pub fn settle_models_ambient(&self, flag: Option<&str>) -> Result<Tunings, NoModel> {
        let models = match self.choose_models_ambient(flag) {
            Err(NoModel::Unset | NoModel::NoKey { .. }) => self.fixed_models(),
            choice => choice?.models,
        };
        Ok(models
            .into_iter()
            .map(|(agent, model)| (agent, Tuning { model: Some(model.label), ..Tuning::default() }))
            .collect())
    }

    fn agents_in_teams(&self) -> impl Iterator<Item = (&Self, &Agent)> {
        let teams = self.all().into_iter();
        teams.flat_map(|team| team.agents.values().map(move |agent| (team, &**agent)))
    }

    /// What the agent's own table says, or else a lock.
    fn own_model(&self, team: &Self, agent: &Agent) -> Option<ModelRef> {
        let named = |label| {
            find_model(label, &team.models).or_else(|_| find_model(label, &self.models)).ok()
        };
        let tuned = || {
            agent.tuning.model.as_deref().and_then(named).map(|spec| ModelRef::Fixed(spec.into()))
        };
        match &agent.model {
            Some(ModelRef::Fixed(_)) => agent.model.clone(),
            open => tuned().or_else(|| open.clone()),
        }
    }

    /// The models that the team files themselves settle, whatever the environment holds.
    pub fn fixed_models(&self) -> BTreeMap<AgentName, ModelSpec> {
        let fixed = self.agents_in_teams().filter_map(|(team, agent)| {
            match self.own_model(team, agent).as_ref().unwrap_or(&team.model) {
                ModelRef::Fixed(spec) if agent.has_model() => {
                    Some((agent.name.clone(), (**spec).clone()))
                }
                _ => None,
            }
        });
        fixed.collect()
    }

    /// Refuses a model that the team files settle, and that no run could use.
    pub fn check_fixed_models(&self) -> Result<(), NoModel> {
        let models = self.fixed_models();
        self.agents_in_teams().try_for_each(|(team, agent)| {
            models.get(&agent.name).map_or(Ok(()), |spec| check_fit(team, agent, spec))
        })
    }
}

fn check_fit(team: &Plan, agent: &Agent, spec: &ModelSpec) -> Result<(), NoModel> {
    let label = spec.label.clone();
    match agent.program().and_then(Program::preset) {
        Some(preset) if preset.api != spec.api => {
            Err(NoModel::Unsuited { agent: agent.name.clone(), preset, label })
        }
        _ if team.budget.usd.or(agent.budget.usd).is_some() && spec.price.is_none() => {
            Err(NoModel::Unpriced(label))
        }
        _ => Ok(()),
    }
}
