// Greys the page out while what it shows is not live, and links to the host that has taken over.

/** A stage can answer without ticking. It counts as still after this many milliseconds. */
const STILL = 2000;

const outage = {
  /** Why the stage is not live, if it is not. */
  reason: null,
  /** Whether the last request failed, for that or any other reason. */
  hasFailed: false,
  newHost: null,
  frame: null,
  frameSince: 0,

  get isStale() {
    return this.hasFailed || this.reason !== null;
  },

  noteStatus({ frame, is_suspended }) {
    if (frame !== this.frame) Object.assign(this, { frame, frameSince: performance.now() });
    const isStill = performance.now() - this.frameSince > STILL;
    this.reason = is_suspended ? "the stage is suspended" : isStill ? "the stage is not ticking" : null;
    this.hasFailed = false;
  },

  noteRecording() {
    Object.assign(this, { reason: null, hasFailed: false });
  },

  noteError({ status, message }) {
    // From 502 on, it is the stage or the way to it that is at fault, and not the request.
    this.reason = status < 502 ? null : message;
    this.hasFailed = true;
  },

  /** The last address is kept if the server has gone too. */
  async findNewHost() {
    this.newHost = this.isStale && !isRecording ? await ask("moved").then(({ url }) => url, () => this.newHost) : null;
  },

  draw(agent) {
    document.body.classList.toggle("stale", this.isStale);
    // An agent may be missing here because it has moved.
    const reason = this.reason ?? (this.hasFailed && this.newHost && "the stage has moved");
    $("outage").hidden = !reason;
    write($("outage-reason"), reason ? `${sentence(reason)}, so this page is out of date.` : "");
    const url = URL.canParse(this.newHost) ? new URL(this.newHost) : null;
    $("new-host").hidden = !["http:", "https:"].includes(url?.protocol);
    if ($("new-host").hidden) return $("new-host").removeAttribute("href");
    // A host that listens on every address does not know its own name.
    if (["0.0.0.0", "[::]"].includes(url.hostname)) url.hostname = location.hostname;
    url.hash = new URLSearchParams(agent);
    $("new-host").href = url;
    write($("new-host"), `Follow it to ${url.host} →`);
  },
};

