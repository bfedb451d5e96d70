//! The stores that a realm can be on.

use tempfile::{TempDir, tempdir};

use crate::servers::{children, postgres, redis};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Kind {
    Folder,
    Redis,
    RedisCluster,
    Postgres,
}

pub(crate) enum Backend {
    Folder(TempDir),
    Redis(Vec<redis::Server>),
    Postgres(postgres::Server),
}

impl Backend {
    pub(crate) async fn start(kind: Kind) -> Self {
        match kind {
            Kind::Folder => Self::Folder(tempdir().unwrap()),
            Kind::Redis => Self::redis([redis::Server::new().await]),
            Kind::RedisCluster => Self::redis(redis::cluster().await),
            Kind::Postgres => Self::Postgres(postgres::Server::new().await),
        }
    }

    fn redis(servers: impl Into<Vec<redis::Server>>) -> Self {
        let servers = servers.into();
        // Or a long drill fills the disk.
        servers.iter().for_each(|it| it.ask("CONFIG SET auto-aof-rewrite-percentage 100"));
        Self::Redis(servers)
    }

    pub(crate) fn location(&self) -> String {
        match self {
            Self::Folder(folder) => folder.path().to_str().unwrap().to_owned(),
            Self::Redis(servers) => servers[0].url(),
            Self::Postgres(server) => server.url(),
        }
    }

    pub(crate) fn pids(&self) -> Vec<u32> {
        let servers = match self {
            Self::Folder(_) => Vec::new(),
            Self::Redis(servers) => servers.iter().map(redis::Server::pid).collect(),
            Self::Postgres(server) => vec![server.pid()],
        };
        servers.into_iter().flat_map(|pid| children(pid).into_iter().chain([pid])).collect()
    }
}
