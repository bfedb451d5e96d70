//! The way to the host that has taken over.

use axum::Json;
use axum::extract::State;
use serde::Serialize;

use super::state::RouterState;
use crate::base::lock;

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
