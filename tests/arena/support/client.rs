//! A player's socket.

use futures::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use super::{Arena, PATIENCE};

pub(crate) struct Client(pub WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Client {
    /// Joins, or gives the HTTP status of the refusal.
    pub(crate) async fn knock(
        arena: &Arena,
        token: &str,
        origin: Option<&str>,
    ) -> Result<Self, u16> {
        let mut request =
            format!("ws://{}/play/{token}", arena.address).into_client_request().unwrap();
        if let Some(origin) = origin {
            request.headers_mut().insert("origin", origin.parse().unwrap());
        }
        match connect_async(request).await {
            Ok((socket, _)) => Ok(Self(socket)),
            Err(Error::Http(response)) => Err(response.status().as_u16()),
            Err(error) => panic!("{error}"),
        }
    }

    pub(crate) async fn join(arena: &Arena, token: u64) -> Self {
        Self::knock(arena, &token.to_string(), None).await.unwrap()
    }

    pub(crate) async fn send(&mut self, request: Value) {
        self.0.send(Message::text(request.to_string())).await.unwrap();
    }

    pub(crate) async fn steer(&mut self, x: i8, y: i8, strike: bool) {
        self.send(json!({ "input": { "x": x, "y": y, "strike": strike } })).await;
    }

    /// The next view of which `test` holds.
    pub(crate) async fn sees(&mut self, what: &str, mut test: impl FnMut(&Value) -> bool) -> Value {
        let search = async {
            loop {
                if let Message::Text(text) = self.0.next().await.unwrap().unwrap() {
                    let view = serde_json::from_str::<Value>(&text).unwrap()["view"].take();
                    if !view.is_null() && test(&view) {
                        return view;
                    }
                }
            }
        };
        timeout(PATIENCE, search).await.unwrap_or_else(|_| panic!("never saw {what}"))
    }

    pub(crate) async fn gets_dropped(mut self) -> bool {
        timeout(PATIENCE, async { while let Some(Ok(_)) = self.0.next().await {} }).await.is_ok()
    }
}
