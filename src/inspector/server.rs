//! A server on loopback. Unlike `axum::serve`, it limits connections and how long they may dawdle.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

const MAX_CONNECTIONS: usize = 64;
const MAX_HEADER_BYTES: usize = 32 << 10;
const HEADER_PATIENCE: Duration = Duration::from_secs(5);
/// Ends a connection that has stopped reading. A page that is still there connects again.
const CONNECTION_LIFE: Duration = Duration::from_secs(300);
const RETRY: Duration = Duration::from_millis(100);

pub(super) async fn spawn(router: Router, port: u16) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
    let address = listener.local_addr()?;
    tokio::spawn(accept(listener, router));
    Ok(address)
}

async fn accept(listener: TcpListener, router: Router) {
    let service = TowerToHyperService::new(router);
    let places = Arc::new(Semaphore::new(MAX_CONNECTIONS));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEADER_PATIENCE);
    http.max_buf_size(MAX_HEADER_BYTES);

    while let Ok(place) = Arc::clone(&places).acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            sleep(RETRY).await;
            continue;
        };
        let connection = http.serve_connection(TokioIo::new(stream), service.clone());
        tokio::spawn(async move {
            let _ = timeout(CONNECTION_LIFE, connection).await;
            drop(place);
        });
    }
}
