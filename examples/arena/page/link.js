// The page's way to the world. It keeps a socket open to the host and to the standby, and listens to
// whichever is playing, so a move, a crash and a frozen host all need the same code.

const RETRY_MS = 400;
const SILENCE_MS = 1000;

export class Link {
  #token = playerToken();
  #sockets = new Map();
  // What the process that served this page calls itself, which may not be what the page calls it.
  #home = null;
  #wanted = [];
  #live = { socket: null, epoch: 0, heard: -Infinity };
  #input = { x: 0, y: 0, strike: false };
  #listener;

  constructor(listener) {
    this.#listener = listener;
    this.#connect();
    setInterval(() => this.#connect(), RETRY_MS);
  }

  get isLive() {
    return performance.now() - this.#live.heard < SILENCE_MS;
  }

  steer(input) {
    this.#input = input;
    this.#sockets.forEach((socket) => send(socket, { input }));
  }

  askForAMove() {
    send(this.#live.socket, "move");
  }

  #connect() {
    const others = this.#wanted.filter((address) => address !== this.#home).map(reachable);
    for (const address of [location.host, ...others]) {
      if (this.#sockets.has(address)) continue;
      const scheme = location.protocol === "https:" ? "wss" : "ws";
      const socket = new WebSocket(`${scheme}://${address}/play/${this.#token}`);
      this.#sockets.set(address, socket);
      socket.onopen = () => send(socket, { input: this.#input });
      socket.onclose = () => this.#sockets.delete(address);
      socket.onmessage = ({ data }) => {
        const { hosts, view } = JSON.parse(data);
        if (hosts) this.#hearHosts(address, hosts);
        if (view) this.#hearView(socket, view);
      };
    }
  }

  #hearHosts(from, hosts) {
    if (from === location.host) this.#home = hosts.here;
    const named = [hosts.host, hosts.standby].filter(Boolean).map((peer) => peer.address);
    // A few old addresses are kept, since a host that died may be started again.
    this.#wanted = [...new Set([...named, ...this.#wanted])].slice(0, 4);
    this.#connect();
    this.#listener.onHosts(hosts);
  }

  #hearView(socket, view) {
    const { epoch } = view.status;
    // A deposed host's last frame may arrive after its heir's first.
    if (epoch < this.#live.epoch && this.isLive) return;
    this.#live = { socket, epoch, heard: performance.now() };
    this.#listener.onView(view);
  }
}

function send(socket, message) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

// A host that listens on every interface is taken to be on the machine that served the page.
function reachable(address) {
  return address.replace(/^(0\.0\.0\.0|\[::\])(?=:)/, location.hostname);
}

// One player for each tab, who survives a reload.
function playerToken() {
  sessionStorage.token ??= crypto.getRandomValues(new BigUint64Array(1))[0];
  return sessionStorage.token;
}
