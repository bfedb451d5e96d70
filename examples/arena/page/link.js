// The page's way to the world. It keeps a socket open to the host and to the standby, and listens to
// whichever is playing, so a move, a crash and a frozen host all need the same code.

const RETRY_MS = 400;
const SILENCE_MS = 1000;
// A full host that has not said so again in this time may have frozen.
const REFUSAL_MS = 5000;

export class Link {
  #token;
  #listener;
  #sockets = new Map();
  // The addresses that have answered, and not hung up since unless it was for want of a seat.
  #answering = new Set();
  #hasLostASocket = false;
  // What the process that served this page calls itself, which may not be what the page calls it.
  #home = null;
  #wanted = [];
  #hosts = { host: null, standby: null };
  #hostNamedAt = -Infinity;
  // The host that has no seat for this player, and how many it has seated.
  #full = null;
  #live = { address: location.host, epoch: 0, heard: -Infinity };
  #input = { x: 0, y: 0, strike: false };

  constructor(token, listener) {
    this.#token = token;
    this.#listener = listener;
    this.#connect();
    setInterval(() => this.#connect(), RETRY_MS);
    // A browser may keep a page that has been left, and its sockets would keep their seats.
    addEventListener("pagehide", () => this.#hangUp());
  }

  /** `kind` is playing, joining, full, vacant, silent or offline. */
  get state() {
    const { host, standby } = this.#hosts;
    if (isRecent(this.#live.heard)) return { kind: "playing", host, standby };
    if (this.#answering.size === 0) return { kind: this.#hasLostASocket ? "offline" : "joining" };
    if (this.#full) return { kind: "full", host, standby, players: this.#full.players };
    if (!host) return { kind: "vacant", host, standby };
    return { kind: isRecent(this.#hostNamedAt) ? "joining" : "silent", host, standby };
  }

  /** A path on the process that sent the last view, which need not be the one that served the page. */
  urlAtHost(path) {
    return `${location.protocol}//${this.#live.address}${path}`;
  }

  steer(input) {
    this.#input = input;
    this.#sockets.forEach((socket) => send(socket, { input }));
  }

  askForAMove() {
    send(this.#sockets.get(this.#live.address), "move");
  }

  #connect() {
    if (this.#full && performance.now() - this.#full.heard > REFUSAL_MS) this.#full = null;
    const others = this.#wanted.filter((address) => address !== this.#home).map(reachable);
    for (const address of this.#full ? [this.#full.address] : [location.host, ...others]) {
      if (!this.#sockets.has(address)) this.#open(address);
    }
  }

  #hangUp() {
    this.#sockets.forEach((socket) => socket.close());
  }

  #open(address) {
    const scheme = location.protocol === "https:" ? "wss" : "ws";
    const socket = new WebSocket(`${scheme}://${address}/play/${this.#token}?explain`);
    let isRefused = false;
    this.#sockets.set(address, socket);
    socket.onopen = () => send(socket, { input: this.#input });
    socket.onmessage = ({ data }) => {
      const { hosts, view, full } = JSON.parse(data);
      isRefused = Boolean(full);
      if (hosts) this.#hearHosts(address, hosts);
      if (view) this.#hearView(address, view);
      if (full) this.#hearFull(address, full);
    };
    socket.onclose = () => {
      this.#sockets.delete(address);
      if (isRefused) return;
      this.#hasLostASocket = true;
      this.#answering.delete(address);
      if (this.#full?.address === address) this.#full = null;
    };
  }

  #hearHosts(from, hosts) {
    if (this.#full?.address === from) this.#full = null;
    this.#noteHosts(from, hosts);
    this.#connect();
  }

  #hearFull(from, { players, hosts }) {
    this.#noteHosts(from, hosts);
    if (hosts.host?.address === hosts.here) {
      this.#full = { address: from, players, heard: performance.now() };
      // One who only waits must leave the standby's seats to those who play.
      this.#hangUp();
    } else if (this.#full?.address === from) {
      this.#full = null;
    }
  }

  #noteHosts(from, hosts) {
    if (from === location.host) this.#home = hosts.here;
    if (!this.#answering.has(from) || hosts.host?.name !== this.#hosts.host?.name) {
      this.#hostNamedAt = performance.now();
    }
    this.#answering.add(from);
    this.#hosts = hosts;
    const named = [hosts.host, hosts.standby].filter(Boolean).map((peer) => peer.address);
    // A few old addresses are kept, since a host that died may be started again.
    this.#wanted = [...new Set([...named, ...this.#wanted])].slice(0, 4);
  }

  #hearView(address, view) {
    const { epoch } = view.status;
    // A deposed host's last frame may arrive after its heir's first.
    if (epoch < this.#live.epoch && isRecent(this.#live.heard)) return;
    this.#live = { address, epoch, heard: performance.now() };
    this.#listener.onView(view);
  }
}

function isRecent(time) {
  return performance.now() - time < SILENCE_MS;
}

function send(socket, message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

// A host that listens on every interface is taken to be on the machine that served the page.
function reachable(address) {
  return address.replace(/^(0\.0\.0\.0|\[::\])(?=:)/, location.hostname);
}
