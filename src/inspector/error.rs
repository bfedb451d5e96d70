//! Why a request was not answered.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};

use crate::NoSuchAgent;
use crate::history::HistoryError;

#[derive(Debug, thiserror::Error)]
pub(super) enum RequestError {
    #[error("this host name is not known to the inspector; see `Inspector::allow_host`")]
    ForeignHost,
    #[error("the request comes from another origin")]
    ForeignOrigin,
    #[error("the game has not turned the controls on")]
    NoControls,
    #[error("the inspector has too many requests")]
    Busy,
    #[error("no stage is running here")]
    NoStage,
    #[error("the stage is not ticking")]
    TimedOut,
    #[error("the game's code panicked while it was being inspected")]
    Panicked,
    #[error("`{0}` is not an agent's id, which looks like 12 or 12v0")]
    BadId(String),
    #[error("no brain has, or acts for, an entity of the id or name `{0}`")]
    NoMatch(String),
    #[error("no agent has the id or label `{0}`")]
    NoLabel(String),
    #[error(transparent)]
    NoSuchAgent(#[from] NoSuchAgent),
    #[error(transparent)]
    History(#[from] HistoryError),
    #[error("there are {0} breakpoints already; remove one first")]
    TooManyBreakpoints(usize),
    #[error("the agent's tree has no node {0}")]
    NoSuchNode(usize),
    #[error("the value is not JSON, in which text needs double quotes: {0}")]
    NotJson(#[from] serde_json::Error),
    #[error("a new key needs a printable name, and a board with room for it")]
    BadKey,
    #[error("there is no key `{0}`")]
    NoSuchKey(String),
    #[error("{0}")]
    WrongValue(String),
    /// The user may insist.
    #[error("{0}")]
    DoubtfulValue(String),
}

impl IntoResponse for RequestError {
    fn into_response(self) -> Response {
        let status = match self {
            Self::ForeignHost | Self::ForeignOrigin | Self::NoControls => StatusCode::FORBIDDEN,
            Self::Busy | Self::NoStage | Self::TimedOut => StatusCode::SERVICE_UNAVAILABLE,
            Self::History(HistoryError::NoSuchAgent(_)) => StatusCode::NOT_FOUND,
            Self::Panicked | Self::History(_) => StatusCode::INTERNAL_SERVER_ERROR,
            Self::NoSuchAgent(_)
            | Self::NoMatch(_)
            | Self::NoLabel(_)
            | Self::NoSuchNode(_)
            | Self::NoSuchKey(_) => StatusCode::NOT_FOUND,
            Self::DoubtfulValue(_) => StatusCode::CONFLICT,
            Self::BadId(_)
            | Self::NotJson(_)
            | Self::BadKey
            | Self::WrongValue(_)
            | Self::TooManyBreakpoints(_) => StatusCode::BAD_REQUEST,
        };
        (status, self.to_string()).into_response()
    }
}
