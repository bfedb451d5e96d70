//! The way to the host that has taken over.

use axum::Json;
use axum::extract::State;
use serde::Serialize;

use super::Inspector;
use super::state::RouterState;
use crate::base::lock;

impl<A: Send + 'static, W: 'static> Inspector<A, W> {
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
}

#[derive(Serialize)]
pub(super) struct MovedView {
    url: Option<String>,
}

/// Needs no stage, since it is asked when there is none.
pub(super) async fn view<A: Send + 'static, W: 'static>(
    State(RouterState { shared, .. }): State<RouterState<A, W>>,
) -> Json<MovedView> {
    Json(MovedView { url: lock(&shared.new_host).clone() })
}
