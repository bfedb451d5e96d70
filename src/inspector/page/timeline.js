// One agent's recent events, and the state of its tree just after any of them.

const KEPT_EVENTS = 4000;
const SHOWN_LINES = 150;
const SYMBOLS = {
  running: "▶", stopping: "◼", succeeded: "✓", failed: "✗", stopped: "⊘", skipped: "↷", error: "!", asker: "↯",
};
const ASKERS = {
  Caller: "The game", Owner: "Its owner", Switch: "A switch of trees", Error: "An error",
};

const placeOf = (tree, node) => `${tree}:${node}`;
const nodeOf = (event, index = event.node) => shapes.get(event.tree).byIndex.get(index);
const isPreemption = (event) => ["Guard", "Reconsidered", "Transition"].includes(event.cause);

/** An event as its style, its symbol and a sentence. */
function describe(event) {
  const quoted = (index) => `“${nodeOf(event, index).name}”`;
  const name = quoted(event.node);
  switch (event.kind) {
    case "started":
      return ["", "▷", `${name} started`];
    case "leaf_changed":
      return ["running", SYMBOLS.running, `${name} is running${event.from === null ? "" : `, after ${quoted(event.from)}`}`];
    case "ended":
      if (event.outcome === "suspended") return ["", "‖", `${name} was dropped silently`];
      return [event.outcome, SYMBOLS[event.outcome], `${name} ${event.outcome === "error" ? "ended with an error" : event.outcome}`];
    case "stop_requested":
      if (isPreemption(event)) {
        return ["asker", SYMBOLS.asker, `${event.cause === "Reconsidered" ? "" : `${event.cause} `}${quoted(event.by)} pre-empted ${name}`];
      }
      return ["stopping", SYMBOLS.stopping, `${event.by === null ? ASKERS[event.cause] : quoted(event.by)} asked ${name} to stop`];
    case "grace_expired":
      return ["error", SYMBOLS.error, `The grace period of ${name} ran out, and what was left was dropped`];
    case "cleanup_failed":
      return ["error", SYMBOLS.error, `The cleanup of ${name} failed: ${event.cause}`];
    case "suspended":
      return ["", "‖", event.silent ? "Suspended silently, to live on elsewhere" : "Paused"];
    default:
      return ["", "▷", event.silent ? "Restored from a snapshot" : "Resumed"];
  }
}

function isHeadline(event) {
  const node = nodeOf(event);
  if (event.kind === "stop_requested") return node.is_leaf;
  if (event.kind === "ended") return !node.above || (node.is_leaf && event.outcome === "error");
  return event.kind !== "started";
}

function noteResult(results, event) {
  if (event.kind === "ended" && event.outcome in SYMBOLS) results.set(placeOf(event.tree, event.node), event.outcome);
}

class Timeline {
  /** How many events the server has had. */
  seen = 0;
  serial = 0;
  /** `results` are those of the events that have been forgotten. */
  present = { events: [], results: new Map(), running: [], tree: null };
  /** While the user looks back: a copy of `present`, and the event that is shown. */
  frozen = null;
  cursor = null;

  take({ events, seen, running, tree }) {
    const { present } = this;
    const hasGap = seen - events.length !== this.seen;
    if (hasGap) Object.assign(present, { events: [], results: new Map() });
    this.seen = seen;
    for (const event of events) present.events.push({ ...event, serial: this.serial++ });
    for (const event of present.events.splice(0, present.events.length - KEPT_EVENTS)) noteResult(present.results, event);
    Object.assign(present, { running, tree: tree ?? events.at(-1)?.tree ?? present.tree });
  }

  moments() {
    const { events } = this.frozen ?? this.present;
    return $("every").checked ? events : events.filter(isHeadline);
  }

  /** Looks at an event, or with `null` at the present again. */
  goTo(event) {
    const { events, results } = this.present;
    this.frozen = event && (this.frozen ?? { ...this.present, events: [...events], results: new Map(results) });
    this.cursor = event;
  }

  /**
   * The tree that is shown, and what each node is doing. What ran earlier is found by undoing events.
   * `wanted` is shown for as long as it runs, if it is one that a routine has begun.
   */
  state(wanted) {
    const { events, results, running, tree } = this.frozen ?? this.present;
    const treeOf = ({ subtree }) => subtree ?? tree;
    const split = this.cursor ? events.indexOf(this.cursor) + 1 : events.length;
    const active = new Set(running.map((it) => placeOf(treeOf(it), it.node)));
    for (const event of events.slice(split).reverse()) {
      if (event.kind === "started") active.delete(placeOf(event.tree, event.node));
      if (event.kind === "ended") active.add(placeOf(event.tree, event.node));
    }

    const states = new Map(results);
    for (const event of events.slice(0, split)) {
      noteResult(states, event);
      if (event.kind === "started") states.delete(placeOf(event.tree, event.node));
      if (event.kind === "stop_requested") states.set(placeOf(event.tree, event.node), "stopping");
    }
    for (const [place, state] of states) if (state === "stopping" && !active.has(place)) states.delete(place);
    for (const place of active) if (states.get(place) !== "stopping") states.set(place, "running");

    const timers = new Map();
    for (const it of this.cursor ? [] : running) {
      if (it.grace_left !== null) states.set(placeOf(treeOf(it), it.node), "stopping");
      timers.set(placeOf(treeOf(it), it.node), it);
    }
    const trees = this.cursor ? [] : [...new Set(running.map(treeOf))];
    const shown = this.cursor?.tree ?? (trees.includes(wanted) ? wanted : tree);
    const lookUp = (map) => (node) => map.get(placeOf(shown, node.index));
    return { shape: shapes.get(shown), trees, timersOf: lookUp(timers), stateOf: lookUp(states) };
  }

  draw() {
    const moments = this.moments();
    const last = Math.max(0, moments.length - 1);
    const at = this.cursor ? moments.findLastIndex((event) => event.serial <= this.cursor.serial) : last;
    Object.assign($("cursor"), { max: last, value: at, disabled: !moments.length });
    $("live").ariaPressed = !this.cursor;
    write($("live"), this.cursor ? "Back to live" : "● Live");

    const serial = (event) => event.serial;
    const isMarked = (event) => event.kind === "stop_requested" && nodeOf(event).is_leaf;
    const marks = moments.flatMap((event, place) => (isMarked(event) ? [{ ...event, place }] : []));
    sync($("marks"), marks.slice(-SHOWN_LINES), serial, createMark, (mark, { place }) => {
      mark.style.left = `${(100 * place) / (last || 1)}%`;
    });

    const end = Math.min(moments.length, Math.max(0, at) + SHOWN_LINES / 2);
    const lines = moments.slice(Math.max(0, end - SHOWN_LINES), end).reverse();
    sync($("moments"), lines, serial, createLine, (line, event) => {
      line.firstChild.ariaCurrent = event === this.cursor;
    });
  }
}

function createMark(event) {
  const [style, symbol, title] = describe(event);
  return Object.assign(make("span", style, symbol), { title });
}

function createLine(event) {
  const [style, symbol, text] = describe(event);
  const when = [`frame ${number(event.frame)}`, `${event.time.toFixed(2)} s`].map((part) => make("span", "dim", part));
  return make("li", style, make("button", "row", ...when, make("span", "symbol", symbol), make("span", "text", text)));
}

$("legend").append(...Object.entries(SYMBOLS).map(([state, symbol]) => {
  return make("span", state, make("b", "", symbol), ` ${state === "asker" ? "asked for the stop" : state}`);
}));

