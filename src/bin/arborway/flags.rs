//! The values of `run`'s flags.

use std::num::ParseIntError;
use std::str::FromStr;

use arborway::testing::{StandIn, stand_in};
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
pub(crate) enum FlagError {
    #[error("expected {0}")]
    Shape(&'static str),
    #[error("the outcome must be `success`, `failure` or `running`, not `{0}`")]
    Outcome(String),
    #[error("bad number of frames: {0}")]
    Frames(#[from] ParseIntError),
}

/// `TYPE=OUTCOME[@FRAMES][+CLEANUP]`.
#[derive(Clone)]
pub(crate) struct Leaf {
    pub(crate) type_name: String,
    pub(crate) node: StandIn,
}

impl Leaf {
    pub(crate) const SHAPE: &str = "TYPE=OUTCOME[@FRAMES][+CLEANUP]";
}

impl FromStr for Leaf {
    type Err = FlagError;

    fn from_str(text: &str) -> Result<Self, FlagError> {
        let named = text.rsplit_once('=').filter(|(type_name, _)| !type_name.is_empty());
        let (type_name, rest) = named.ok_or(FlagError::Shape(Self::SHAPE))?;
        let (rest, cleanup) = rest.split_once('+').unwrap_or((rest, "0"));
        let (outcome, frames) = rest.split_once('@').unwrap_or((rest, "0"));
        let node = stand_in(type_name.to_owned()).frames(frames.parse()?).cleanup(cleanup.parse()?);
        let node = match outcome {
            "success" => node,
            "failure" => node.fails(),
            "running" => node.never_ends(),
            other => return Err(FlagError::Outcome(other.to_owned())),
        };
        Ok(Self { type_name: type_name.to_owned(), node })
    }
}

/// `FRAME:KEY=VALUE`.
#[derive(Clone)]
pub(crate) struct Set {
    pub(crate) frame: u64,
    pub(crate) key: String,
    pub(crate) value: Value,
}

impl Set {
    pub(crate) const SHAPE: &str = "FRAME:KEY=VALUE";
}

impl FromStr for Set {
    type Err = FlagError;

    fn from_str(text: &str) -> Result<Self, FlagError> {
        let parts =
            text.split_once(':').and_then(|(frame, rest)| Some((frame, rest.split_once('=')?)));
        let (frame, (key, value)) =
            parts.filter(|(_, (key, _))| !key.is_empty()).ok_or(FlagError::Shape(Self::SHAPE))?;
        Ok(Self {
            frame: frame.parse()?,
            key: key.strip_prefix('@').unwrap_or(key).to_owned(),
            value: serde_json::from_str(value).unwrap_or_else(|_| value.into()),
        })
    }
}
