//! Setting up an inspector, and attaching it to a stage.

use std::net::SocketAddr;
use std::sync::Arc;
use std::{fmt, io};

use axum::Router;
use serde::Serialize;
use serde_json::Value;

use super::any_stage::AnyStage;
use super::census::CensusState;
use super::paused::PausedSearch;
use super::state::{RouterState, SharedState};
use super::{routes, server};
use crate::base::{codec, json, lock};
use crate::history::History;
use crate::{ShardedStage, Stage, WorldView};

/// The inspector of one stage at a time. Clones are attached to the same one.
pub struct Inspector<A: 'static, W: 'static = ()> {
    pub(super) shared: Arc<SharedState<A, W>>,
    has_controls: bool,
    hosts: Arc<[String]>,
    history: Option<History>,
}

impl Inspector<()> {
    /// Shows a recording, with no game: its agents, and each one's story, tree and keys. It has no
    /// controls, and does not show a stage that it is attached to.
    ///
    /// ```no_run
    /// use arborway::{history::History, inspector::Inspector};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let address = Inspector::of_history(History::load("crash.history")?).serve(0).await?;
    /// println!("open http://{address}");
    /// # Ok(()) }
    /// ```
    pub fn of_history(history: History) -> Self {
        Self { history: Some(history), ..Self::new() }
    }
}

impl<A: Serialize + Send + 'static, W: 'static> Inspector<A, W> {
    /// Shows each agent's data as serde gives it. Controls are off.
    pub fn new() -> Self {
        Self::showing(|agent| match codec::encode(agent) {
            Ok(bytes) => json::readable(&bytes),
            Err(cause) => format!("<cannot be shown: {cause}>").into(),
        })
    }
}

impl<A: Send + 'static, W: 'static> Inspector<A, W> {
    /// Shows what `show` makes of an agent's data, which then need not be a serde type.
    pub fn showing(show: impl Fn(&A) -> Value + Send + Sync + 'static) -> Self {
        let (link, census_state, paused, watches, wanted, shelf, has_sweeper, new_host) =
            Default::default();
        let show = Box::new(show);
        let shared = SharedState {
            link,
            show,
            census_state,
            paused,
            watches,
            wanted,
            shelf,
            has_sweeper,
            new_host,
        };
        Self { shared: Arc::new(shared), has_controls: false, hosts: Arc::default(), history: None }
    }

    /// Whether the page can pause, step and stop agents, and set their keys.
    #[must_use]
    pub fn controls(mut self, are_on: bool) -> Self {
        self.has_controls = are_on;
        self
    }

    /// Answers to this host name, on any port, as well as to `localhost` and IP addresses. Other
    /// names are refused, since a stranger's could be made to resolve to this server.
    #[must_use]
    pub fn allow_host(mut self, name: impl Into<String>) -> Self {
        self.hosts = self.hosts.iter().cloned().chain([name.into()]).collect();
        self
    }

    /// Inspects `stage` from now on. Call it again when a restored stage takes its place: open
    /// pages carry on, with their timelines and breakpoints.
    pub fn attach(&self, stage: &mut Stage<A, W>) -> &Self {
        self.shared.link.point_at(stage.handle(), |handle, job| async move {
            handle.with(|stage, _| job(stage)).await
        });
        self.move_to(stage)
    }

    fn move_to(&self, any_stage: &mut dyn AnyStage<A, W>) -> &Self {
        *lock(&self.shared.census_state) = CensusState::default();
        *lock(&self.shared.new_host) = None;
        *lock(&self.shared.paused) = PausedSearch::default();
        lock(&self.shared.watches).move_to(any_stage);
        lock(&self.shared.wanted).apply(any_stage);
        self
    }

    /// Gives the address of the inspector on the host that has taken the stage over. While the
    /// stage here is gone, suspended or not ticking, open pages link to the same agent there.
    ///
    /// The next [`attach`](Self::attach) clears it. So does an address that does not begin with
    /// `http://` or `https://`, which is logged as a warning.
    ///
    /// ```
    /// # let inspector = arborway::inspector::Inspector::<()>::new();
    /// inspector.moved_to("http://10.0.0.7:8080/inspector/");
    /// ```
    pub fn moved_to(&self, url: impl Into<String>) {
        let url = url.into();
        let scheme = url.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        let is_web = matches!(scheme.as_deref(), Some("http" | "https"));
        if !is_web {
            tracing::warn!(target: "arborway", %url, "the inspector links only to http and https addresses");
        }
        *lock(&self.shared.new_host) = is_web.then_some(url);
    }

    /// The page and its requests, to mount in the game's own server.
    ///
    /// ```
    /// # let inspector = arborway::inspector::Inspector::<()>::new();
    /// let app: axum::Router = axum::Router::new().nest_service("/inspector", inspector.router());
    /// ```
    pub fn router(&self) -> Router {
        let (shared, hosts) = (Arc::clone(&self.shared), Arc::clone(&self.hosts));
        match &self.history {
            Some(history) => routes::of_history(history.clone(), hosts),
            None => {
                routes::of_stage(RouterState { shared, has_controls: self.has_controls }, hosts)
            }
        }
    }

    /// Serves the page on loopback, in a task that lasts as long as the runtime, and gives its
    /// address. Port 0 is any free port.
    pub async fn serve(&self, port: u16) -> io::Result<SocketAddr> {
        server::spawn(self.router(), port).await
    }
}

impl<A: Send + 'static, W: Send + Sync + 'static, C: Send + 'static> Inspector<A, WorldView<W, C>> {
    /// Like [`attach`](Self::attach), and shows all the shards as one crowd.
    pub fn attach_sharded(&self, stage: &mut ShardedStage<A, W, C>) -> &Self {
        self.shared.link.point_at(stage.handle(), |handle, job| async move {
            handle.with(|stage| job(stage)).await
        });
        self.move_to(stage)
    }
}

impl<A: Serialize + Send + 'static, W: 'static> Default for Inspector<A, W> {
    fn default() -> Self {
        Self::new()
    }
}

impl<A, W> Clone for Inspector<A, W> {
    fn clone(&self) -> Self {
        let (shared, hosts) = (Arc::clone(&self.shared), Arc::clone(&self.hosts));
        Self { shared, hosts, history: self.history.clone(), ..*self }
    }
}

impl<A, W> fmt::Debug for Inspector<A, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Inspector")
            .field("has_controls", &self.has_controls)
            .field("hosts", &self.hosts)
            .finish_non_exhaustive()
    }
}
