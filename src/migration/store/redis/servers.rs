//! Which server has a zone's keys: the only one, or the node of a cluster that the others point to.

use std::collections::{HashMap, VecDeque};
use std::mem;
use std::sync::{Arc, Mutex};

use redis::aio::MultiplexedConnection;
use redis::{Client, ConnectionAddr, ErrorKind, RedisError, RedisResult, ServerErrorKind};

use super::connections::{ConnectionKind, Connections};
use super::failure::{explain, is_out_of_service};
use crate::base::lock;
use crate::migration::{StoreError, Zone};

/// Nodes disagree for a moment after a failover, and may point to each other.
const MAX_REDIRECTS: u32 = 3;
/// Past these, what is known is dropped, and learnt again as it is needed.
const MAX_SERVERS: usize = 1024;
const MAX_ROUTES: usize = 1 << 16;

pub(super) struct Servers {
    /// The first in the URL, whose settings are those of all.
    pub(super) first: Client,
    known: Mutex<Known>,
}

struct Known {
    /// Never empty. The first is asked about zones that have no route, and one that fails goes last.
    all: VecDeque<Arc<Connections>>,
    routes: HashMap<Zone, Arc<Connections>>,
}

impl Servers {
    pub(super) fn new(first: Client, others: &[(String, u16)]) -> RedisResult<Self> {
        let all = VecDeque::from([Arc::new(Connections::new(first.clone()))]);
        let servers = Self { first, known: Mutex::new(Known { all, routes: HashMap::new() }) };
        others.iter().try_for_each(|(host, port)| servers.at(host, *port).map(drop))?;
        Ok(servers)
    }

    /// Sends `request`, which must be safe to repeat, to the server of `zone`. An error names `keys`.
    pub(super) async fn call<T, F>(
        &self,
        (zone, keys): (&Zone, &str),
        kind: ConnectionKind,
        request: impl Fn(MultiplexedConnection) -> F,
    ) -> Result<T, StoreError>
    where
        F: Future<Output = RedisResult<T>>,
    {
        let (mut redirects, mut tried) = (0, 0);
        loop {
            let server = self.of(zone);
            let doubt = DoubtOnDrop { servers: self, zone, server: &server };
            let reply = server.call(kind, &request).await;
            let is_unreachable = reply.as_ref().is_err_and(is_out_of_service);
            if is_unreachable {
                drop(doubt)
            } else {
                mem::forget(doubt)
            }
            let error = match reply {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };

            tried += 1;
            if redirects < MAX_REDIRECTS && self.follow(zone, &server, &error) {
                redirects += 1;
            } else if !is_unreachable || redirects > 0 || tried >= lock(&self.known).all.len() {
                return Err(explain(format!("{keys} on Redis at {}", server.address()), error));
            }
        }
    }

    fn of(&self, zone: &Zone) -> Arc<Connections> {
        let known = lock(&self.known);
        Arc::clone(known.routes.get(zone).unwrap_or(&known.all[0]))
    }

    /// Says whether `error` has named the zone's server.
    fn follow(&self, zone: &Zone, asked: &Connections, error: &RedisError) -> bool {
        // An `ASK` is not followed, since a script runs only once all its keys have moved.
        let is_moved = error.kind() == ErrorKind::Server(ServerErrorKind::Moved);
        let named = error.redirect_node().filter(|_| is_moved);
        let Some((host, port)) = named.and_then(|(address, _slot)| split_address(address)) else {
            return false;
        };
        let host = match (host, asked.address()) {
            // A node that does not know its own name leaves it out.
            ("", ConnectionAddr::Tcp(host, _) | ConnectionAddr::TcpTls { host, .. }) => host,
            _ => host,
        };
        let Ok(server) = self.at(host, port) else { return false };
        let routes = &mut lock(&self.known).routes;
        if routes.len() >= MAX_ROUTES {
            routes.clear();
        }
        routes.insert(zone.clone(), server);
        true
    }

    fn at(&self, host: &str, port: u16) -> RedisResult<Arc<Connections>> {
        let info = self.first.get_connection_info();
        let address = match info.addr().clone() {
            ConnectionAddr::TcpTls { insecure, tls_params, .. } => {
                ConnectionAddr::TcpTls { host: host.into(), port, insecure, tls_params }
            }
            _ => ConnectionAddr::Tcp(host.into(), port),
        };
        let all = &mut lock(&self.known).all;
        if let Some(known) = all.iter().find(|server| *server.address() == address) {
            return Ok(Arc::clone(known));
        }
        let server = Arc::new(Connections::new(Client::open(info.clone().set_addr(address))?));
        all.truncate(MAX_SERVERS - 1);
        all.push_back(Arc::clone(&server));
        Ok(server)
    }
}

/// Reads `host:port`, where an IPv6 host may be in brackets.
pub(super) fn split_address(address: &str) -> Option<(&str, u16)> {
    let (host, port) = address.rsplit_once(':')?;
    Some((host.trim_matches(['[', ']']), port.parse().ok()?))
}

/// Has the next call ask another node, when one is given up or cannot reach its server. A replica may
/// have taken that server's place.
struct DoubtOnDrop<'a> {
    servers: &'a Servers,
    zone: &'a Zone,
    server: &'a Arc<Connections>,
}

impl Drop for DoubtOnDrop<'_> {
    fn drop(&mut self) {
        let Known { all, routes } = &mut *lock(&self.servers.known);
        routes.remove(self.zone);
        all.retain(|server| !Arc::ptr_eq(server, self.server));
        all.push_back(Arc::clone(self.server));
    }
}
