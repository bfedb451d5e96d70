//! Players' links over renet. Any of them may come to host, so each listens, and is a client of the
//! others. A message goes out through the sender's client.

use std::collections::BTreeMap;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::{Duration, SystemTime};

use renet::{ConnectionConfig, DefaultChannel, RenetClient, RenetServer};
use renet_netcode::{
    ClientAuthentication, NetcodeClientTransport, NetcodeServerTransport, ServerAuthentication,
    ServerConfig,
};

use crate::Result;

const PROTOCOL: u64 = 1;

#[derive(Clone, Copy)]
pub(crate) enum Channel {
    /// For the peers' own messages, which need no order and no retries.
    State,
    /// For cues, of which only the changes are sent.
    Cues,
}

impl From<Channel> for u8 {
    fn from(channel: Channel) -> Self {
        match channel {
            Channel::State => DefaultChannel::Unreliable.into(),
            Channel::Cues => DefaultChannel::ReliableOrdered.into(),
        }
    }
}

pub(crate) struct Net {
    me: u64,
    server: RenetServer,
    transport: NetcodeServerTransport,
    clients: BTreeMap<u64, (RenetClient, NetcodeClientTransport)>,
    /// How many bytes of messages have come, on each channel.
    pub(crate) received: [usize; 2],
}

impl Net {
    pub(crate) fn listen(me: u64) -> Result<Self> {
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
        let config = ServerConfig {
            current_time: SystemTime::UNIX_EPOCH.elapsed()?,
            max_clients: 8,
            protocol_id: PROTOCOL,
            public_addresses: vec![socket.local_addr()?],
            // A real lobby hands out signed tokens, so that nobody can give another's id.
            authentication: ServerAuthentication::Unsecure,
        };
        let transport = NetcodeServerTransport::new(config, socket)?;
        let server = RenetServer::new(ConnectionConfig::default());
        Ok(Self { me, server, transport, clients: BTreeMap::new(), received: [0; 2] })
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.transport.addresses()[0]
    }

    /// To itself too, so that the host's own screen is like any other.
    pub(crate) fn connect(&mut self, members: &BTreeMap<u64, SocketAddr>) -> Result {
        for (&member, &server_addr) in members {
            let (protocol_id, client_id, user_data) = (PROTOCOL, self.me, None);
            let login =
                ClientAuthentication::Unsecure { protocol_id, client_id, server_addr, user_data };
            let (now, socket) =
                (SystemTime::UNIX_EPOCH.elapsed()?, UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?);
            let client = RenetClient::new(ConnectionConfig::default());
            self.clients.insert(member, (client, NetcodeClientTransport::new(now, login, socket)?));
        }
        Ok(())
    }

    pub(crate) fn update(&mut self, dt: Duration) -> Result {
        self.server.update(dt);
        self.transport.update(dt, &mut self.server)?;
        while self.server.get_event().is_some() {}
        self.clients.retain(|_, (client, transport)| {
            client.update(dt);
            transport.update(dt, client).is_ok()
        });
        Ok(())
    }

    pub(crate) fn receive(&mut self, channel: Channel) -> Vec<(u64, Vec<u8>)> {
        let mut messages = Vec::new();
        for from in self.server.clients_id() {
            while let Some(bytes) = self.server.receive_message(from, channel) {
                self.received[channel as usize] += bytes.len();
                messages.push((from, bytes.into()));
            }
        }
        messages
    }

    pub(crate) fn send(&mut self, to: u64, channel: Channel, bytes: Vec<u8>) {
        if let Some((client, _)) = self.clients.get_mut(&to) {
            client.send_message(channel, bytes);
        }
    }

    /// Puts what has been sent on the wire.
    pub(crate) fn flush(&mut self) {
        self.transport.send_packets(&mut self.server);
        self.clients.retain(|_, (client, transport)| {
            !client.is_connected() || transport.send_packets(client).is_ok()
        });
    }
}
