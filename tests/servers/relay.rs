//! A way to the test's server on which connections can go silent without closing.

use std::future::pending;
use std::net::Ipv4Addr;
use std::sync::{Arc, Mutex};

use tokio::io::copy_bidirectional;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

pub(crate) struct Relay {
    pub(crate) port: u16,
    silencers: Arc<Mutex<Vec<CancellationToken>>>,
}

impl Relay {
    pub(crate) async fn to(port: u16) -> Self {
        let server = (Ipv4Addr::LOCALHOST, port);
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap();
        let relay = Self { port: listener.local_addr().unwrap().port(), silencers: Arc::default() };
        let silencers = Arc::clone(&relay.silencers);
        tokio::spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                let Ok(mut server) = TcpStream::connect(server).await else { continue };
                let silencer = CancellationToken::new();
                silencers.lock().unwrap().push(silencer.clone());
                tokio::spawn(async move {
                    tokio::select! {
                        biased;
                        () = silencer.cancelled() => pending().await,
                        _ = copy_bidirectional(&mut client, &mut server) => {}
                    }
                });
            }
        });
        relay
    }

    /// Silences the connections made so far, and counts them. Later ones work.
    pub(crate) fn silence(&self) -> usize {
        self.silencers.lock().unwrap().drain(..).map(|silencer| silencer.cancel()).count()
    }
}
