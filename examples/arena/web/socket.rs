//! One player's WebSocket. A client that breaks a limit is dropped, and nobody else notices.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::ws::{Message, WebSocket, WebSocketUpgrade};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::Response;
use serde::Deserialize;
use tokio::time::{Instant, interval, timeout};

use crate::lobby::{Input, Lobby, News, Seat, Token};

const MAX_MESSAGE: usize = 256;
const MAX_MESSAGES_A_SECOND: u32 = 200;
/// How long a client may take to read a message.
const SEND_LIMIT: Duration = Duration::from_secs(5);
/// A client that has said nothing, not even a pong, for this many pings has gone.
const MAX_UNANSWERED_PINGS: u32 = 3;
const PING_PERIOD: Duration = Duration::from_secs(5);
/// How long a socket that has no seat may stay open.
const REFUSAL_LIMIT: Duration = Duration::from_secs(1);

/// What a page can send.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Request {
    Input(Input),
    Move,
}

pub(super) async fn join(
    Path(token): Path<Token>,
    State(lobby): State<Arc<Lobby>>,
    uri: Uri,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Result<Response, (StatusCode, &'static str)> {
    if !is_welcome(&headers) {
        return Err((StatusCode::FORBIDDEN, "pages of other sites cannot play"));
    }
    let upgrade =
        upgrade.max_message_size(MAX_MESSAGE).max_frame_size(MAX_MESSAGE).read_buffer_size(4096);
    match lobby.sit(token) {
        Some(seat) => Ok(upgrade.on_upgrade(async |socket| _ = converse(socket, seat).await)),
        // A browser hides a refused socket's HTTP status from its page.
        None if uri.query() == Some("explain") => Ok(upgrade.on_upgrade(async move |socket| {
            let _ = timeout(REFUSAL_LIMIT, turn_away(socket, lobby.refusal())).await;
        })),
        None => Err((StatusCode::SERVICE_UNAVAILABLE, "the arena is full")),
    }
}

async fn turn_away(mut socket: WebSocket, why: News) -> Option<()> {
    socket.send(Message::text(serde_json::to_string(&why).ok()?)).await.ok()?;
    socket.send(Message::Close(None)).await.ok()?;
    // To hang up on what the page has sent would reset the connection, and could lose the message.
    while let Some(Ok(_)) = socket.recv().await {}
    Some(())
}

/// A page may have come from another host of this world, so the whole local network is let in.
fn is_welcome(headers: &HeaderMap) -> bool {
    let machine = |name| {
        let uri: Uri = headers.get(name)?.to_str().ok()?.parse().ok()?;
        Some(uri.host()?.trim_matches(['[', ']']).to_owned())
    };
    let is_local = |name: &str| match name.parse() {
        Ok(IpAddr::V4(ip)) => ip.is_loopback() || ip.is_private(),
        Ok(IpAddr::V6(ip)) => ip.is_loopback() || ip.is_unique_local(),
        Err(_) => name == "localhost",
    };
    match machine(header::ORIGIN) {
        Some(origin) => is_local(&origin) || Some(origin) == machine(header::HOST),
        None => !headers.contains_key(header::ORIGIN),
    }
}

/// Runs until the client leaves or misbehaves, or the lobby closes.
async fn converse(mut socket: WebSocket, mut seat: Seat) -> Option<()> {
    let (mut allowance, mut pings, mut unanswered) = (Allowance::new(), interval(PING_PERIOD), 0);
    pings.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
    pings.reset();
    loop {
        let outgoing = tokio::select! {
            incoming = socket.recv() => {
                allowance.spend()?;
                unanswered = 0;
                obey(incoming?.ok()?, &seat)?;
                continue;
            }
            news = seat.news() => Message::text(serde_json::to_string(&news?).ok()?),
            _ = pings.tick() => {
                unanswered += 1;
                (unanswered <= MAX_UNANSWERED_PINGS).then(|| Message::Ping(Default::default()))?
            }
        };
        timeout(SEND_LIMIT, socket.send(outgoing)).await.ok()?.ok()?;
    }
}

fn obey(message: Message, seat: &Seat) -> Option<()> {
    match message {
        Message::Text(text) => match serde_json::from_str(&text).ok()? {
            Request::Input(input) => seat.steer(input),
            Request::Move => seat.ask_for_a_move(),
        },
        // After a close, the next read sends the reply and ends the stream.
        Message::Ping(_) | Message::Pong(_) | Message::Close(_) => {}
        Message::Binary(_) => return None,
    }
    Some(())
}

/// How many more messages a client may send in this second.
struct Allowance {
    since: Instant,
    left: u32,
}

impl Allowance {
    fn new() -> Self {
        Self { since: Instant::now(), left: MAX_MESSAGES_A_SECOND }
    }

    fn spend(&mut self) -> Option<()> {
        if self.since.elapsed() >= Duration::from_secs(1) {
            *self = Self::new();
        }
        self.left = self.left.checked_sub(1)?;
        Some(())
    }
}
