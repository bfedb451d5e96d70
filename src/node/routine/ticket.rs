//! A ticket's answer, where a snapshot can look for it.

use std::task::{Context, Poll};

use futures::FutureExt;
use serde::Serialize;
use tokio::sync::oneshot::Receiver;
use tokio::sync::oneshot::error::TryRecvError;

use super::line::OwnAnswer;
use crate::Halt;
use crate::base::codec::{self, CodecError};

pub(super) trait Reply: Send {
    /// With no `task`, whoever was to be woken still is.
    fn poll(&mut self, task: Option<&mut Context<'_>>) -> Poll<Result<OwnAnswer, CodecError>>;
}

impl<T: Serialize + Send> Reply for Receiver<T> {
    fn poll(&mut self, task: Option<&mut Context<'_>>) -> Poll<Result<OwnAnswer, CodecError>> {
        let answer = match task {
            Some(task) => std::task::ready!(self.poll_unpin(task)).ok(),
            None => match self.try_recv() {
                Err(TryRecvError::Empty) => return Poll::Pending,
                came => came.ok(),
            },
        };
        let Some(value) = answer else { return Poll::Ready(Ok(Err(Halt::Failed))) };
        let mut bytes = Vec::new();
        Poll::Ready(codec::encode_exactly(&value, &mut bytes).map(|()| Ok(bytes)))
    }
}
