//! One method for each call of the protocol: it decodes, finds who answers, and encodes.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, OnceLock};

use ensured_core::kinds;
use tokio_util::sync::CancellationToken;

use crate::diagnostics::{self, Outcome};
use crate::plugin::messages::{self as wire, Diagnostic};
use crate::registry::Registry;
use crate::resource::{Call, Refreshes, ResourceType, Siblings};
use crate::schema::{Block, Role};
use crate::value::Object;
use crate::{AwsIdentity, PREFIX, lookup};

pub struct Provider {
    pub stopping: CancellationToken,
    pub closing: CancellationToken,
    aws: Option<AwsIdentity>,
    own: Block,
    lookup: Block,
    resources: BTreeMap<String, ResourceType>,
    /// Unset while the provider block has unknown values.
    registry: OnceLock<Registry>,
    refreshes: Refreshes,
    siblings: Siblings,
    /// An apply plans again, and would give each warning twice.
    warned: Mutex<HashSet<(String, String)>>,
}

impl Provider {
    pub fn new(aws: Option<AwsIdentity>) -> Self {
        let of_kinds = kinds::ALL
            .iter()
            .map(|kind| (kind.schema().kind, Some(*kind)));
        let resources = of_kinds
            .chain([("use", None)])
            .map(|(name, kind)| (format!("{PREFIX}{name}"), ResourceType::new(kind)));
        Self {
            stopping: CancellationToken::new(),
            closing: CancellationToken::new(),
            aws,
            own: Block::of_provider(),
            lookup: Block::of_lookup(),
            resources: resources.collect(),
            registry: OnceLock::new(),
            refreshes: Refreshes::default(),
            siblings: Siblings::default(),
            warned: Mutex::default(),
        }
    }

    /// The tool asks only for types that the schemas list.
    fn call(&self, type_name: &str) -> Call<'_> {
        Call {
            of: &self.resources[type_name],
            registry: self.registry.get(),
            refreshes: &self.refreshes,
            siblings: &self.siblings,
            said: Vec::new(),
        }
    }

    fn news(&self, mut said: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let mut warned = self.warned.lock().expect("nothing panics while it is held");
        said.retain(|it| {
            it.severity == wire::ERROR || warned.insert((it.summary.clone(), it.detail.clone()))
        });
        said
    }

    pub fn schemas(&self) -> wire::Schemas {
        wire::Schemas {
            provider: Some(self.own.message()),
            resources: self
                .resources
                .iter()
                .map(|(name, it)| (name.clone(), it.block.message()))
                .collect(),
            data_sources: [(format!("{PREFIX}lookup"), self.lookup.message())].into(),
            capabilities: Some(wire::Capabilities {
                plans_destroy: true,
                schema_is_cacheable: true,
                moves_state: true,
            }),
        }
    }

    pub fn configure(&self, request: wire::Configure) -> wire::Diagnosed {
        let config = Object::decode(&self.own, request.config).unwrap_or(Object::empty(&self.own));
        let mut diagnostics = Vec::new();
        if self
            .own
            .names(Role::Optional)
            .all(|name| config.is_known(name))
        {
            match Registry::new(&config, self.aws, self.stopping.clone()) {
                Ok(registry) => _ = self.registry.set(registry),
                Err(cause) => diagnostics.push(*diagnostics::error(
                    "Cannot configure the ensured provider",
                    format!("{cause:#}"),
                )),
            }
        }
        wire::Diagnosed { diagnostics }
    }

    pub fn validate(&self, request: wire::Typed) -> wire::Diagnosed {
        let of = &self.resources[&request.type_name];
        let config = Object::decode(&of.block, request.value);
        wire::Diagnosed {
            diagnostics: config
                .map(|config| of.validate(&config))
                .unwrap_or_default(),
        }
    }

    /// Attributes are only ever added, and the tool reads one that a state lacks as null.
    pub fn upgrade(&self, request: wire::Upgrade) -> wire::State {
        let state = request.stored.map(|stored| wire::Encoded {
            json: stored.json,
            msgpack: Vec::new(),
        });
        wire::State {
            state,
            diagnostics: Vec::new(),
        }
    }

    /// The state holds what was declared, and stays as it is. How AWS compares with that, the plan asks the registry.
    pub async fn read(&self, request: wire::Read) -> wire::Refreshed {
        let call = self.call(&request.type_name);
        let state = Object::decode(&call.of.block, request.state.clone());
        wire::Refreshed {
            private: call.refresh(state).await,
            state: request.state,
        }
    }

    pub async fn plan(&self, request: wire::Plan) -> wire::Planned {
        let mut call = self.call(&request.type_name);
        let [prior, config] =
            [request.prior, request.config].map(|it| Object::decode(&call.of.block, it));
        let planned = call
            .plan(prior, config, request.private)
            .await
            .unwrap_or_else(|error| {
                call.said.push(*error);
                wire::Planned::default()
            });
        wire::Planned {
            diagnostics: self.news(call.said),
            ..planned
        }
    }

    pub async fn apply(&self, request: wire::Apply) -> wire::Applied {
        let mut call = self.call(&request.type_name);
        let [mut state, planned] =
            [request.prior, request.planned].map(|it| Object::decode(&call.of.block, it));
        if let Err(error) = call.apply(&mut state, planned, &request.private).await {
            call.said.push(*error);
        }
        wire::Applied {
            state: Object::encode(state),
            diagnostics: self.news(call.said),
        }
    }

    pub async fn import(&self, request: wire::Import) -> wire::Imported {
        let wire::State { state, diagnostics } =
            state(self.call(&request.type_name).import(&request.id).await);
        let resources = Vec::from_iter(state.map(|state| wire::Typed {
            type_name: request.type_name,
            value: Some(state),
        }));
        wire::Imported {
            resources,
            diagnostics,
        }
    }

    pub fn move_in(&self, request: wire::Move) -> wire::State {
        let source =
            serde_json::from_slice(&request.source.unwrap_or_default().json).unwrap_or_default();
        state(self.resources[&request.type_name].moved_from(&request.source_type, &source))
    }

    pub async fn look_up(&self, request: wire::Typed) -> wire::State {
        let config =
            Object::decode(&self.lookup, request.value).unwrap_or(Object::empty(&self.lookup));
        state(async { lookup::read(configured(self.registry.get())?, config).await }.await)
    }
}

pub fn configured(registry: Option<&Registry>) -> Outcome<&Registry> {
    registry.ok_or_else(|| {
        diagnostics::error(
            "The ensured provider is not configured yet",
            "Its block has values that only the apply will know. Apply what they come from first.",
        )
    })
}

fn state(outcome: Outcome<Object>) -> wire::State {
    match outcome {
        Ok(object) => wire::State {
            state: Object::encode(Some(object)),
            diagnostics: Vec::new(),
        },
        Err(error) => wire::State {
            state: None,
            diagnostics: vec![*error],
        },
    }
}
