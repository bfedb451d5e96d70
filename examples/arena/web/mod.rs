//! The page, the status, the inspector and the players' sockets.

mod socket;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{MethodRouter, get};
use axum::{Json, Router};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use crate::lobby::Lobby;

/// Besides WebSockets. Without a limit, idle callers could use up the files that the store needs.
const MAX_CONNECTIONS: usize = 512;
const HEADER_LIMIT: Duration = Duration::from_secs(5);
const CONNECTION_LIMIT: Duration = Duration::from_secs(600);

const SCRIPTS: [(&str, &str); 11] = [
    ("/draw.js", include_str!("../page/draw.js")),
    ("/figures.js", include_str!("../page/figures.js")),
    ("/ground.js", include_str!("../page/ground.js")),
    ("/keys.js", include_str!("../page/keys.js")),
    ("/link.js", include_str!("../page/link.js")),
    ("/main.js", include_str!("../page/main.js")),
    ("/notices.js", include_str!("../page/notices.js")),
    ("/panels.js", include_str!("../page/panels.js")),
    ("/pen.js", include_str!("../page/pen.js")),
    ("/token.js", include_str!("../page/token.js")),
    ("/touch.js", include_str!("../page/touch.js")),
];

fn router(lobby: Arc<Lobby>, inspector: Router) -> Router {
    let status = async |State(lobby): State<Arc<Lobby>>| Json(lobby.status());
    let mut router = Router::new();
    for (path, text) in SCRIPTS {
        router = router.route(path, file("text/javascript", text));
    }
    router
        .route("/", file("text/html", include_str!("../page/index.html")))
        .route("/style.css", file("text/css", include_str!("../page/style.css")))
        .route("/status", get(status))
        .route("/play/{token}", get(socket::join))
        .nest_service("/inspector", inspector)
        .with_state(lobby)
}

fn file(kind: &'static str, text: &'static str) -> MethodRouter<Arc<Lobby>> {
    get(async move || ([(CONTENT_TYPE, format!("{kind}; charset=utf-8"))], text))
}

/// As `axum::serve`, with limits on how many connections there are and how long they may dawdle.
pub(crate) async fn serve(listener: TcpListener, lobby: Arc<Lobby>, inspector: Router) {
    let service = TowerToHyperService::new(router(lobby, inspector));
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_LIMIT).max_buf_size(16 << 10);

    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let connection = http.serve_connection(TokioIo::new(stream), service.clone());
        tokio::spawn(async move {
            let _ = timeout(CONNECTION_LIMIT, connection.with_upgrades()).await;
            drop(place);
        });
    }
}
