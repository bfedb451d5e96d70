// One agent: its tree, timeline, boards and data, and the controls.

/** A search reads every label, so one that has failed is made again only after so many milliseconds. */
const SEARCH_REST = 3000;

class AgentView {
  answer = null;
  picked = null;
  /** The tree whose tab was chosen. */
  wanted = null;
  /** Why the last search failed, and until when that stands. */
  miss = null;
  timeline = new Timeline();

  constructor(id, isTyped) {
    Object.assign(this, { id, isTyped });
  }

  async refresh() {
    if (performance.now() < this.miss?.until) throw this.miss.error;
    this.answer = await ask("agent", { id: this.id, is_typed: this.isTyped, seen: this.timeline.seen }).catch((error) => {
      if (this.isTyped && error.status === 404) this.miss = { error, until: performance.now() + SEARCH_REST };
      throw error;
    });
    // From now on with its generation, so that a later agent in its place is not taken for it.
    Object.assign(this, { id: this.answer.id, isTyped: false, label: this.answer.label ?? this.label });
    this.timeline.take(this.answer);
    return this.answer;
  }

  /** What an address needs after its `#` to open this agent. */
  get link() {
    return { [this.isTyped ? "find" : "agent"]: this.id };
  }

  control(action, details) {
    ask("control", { id: this.id, do: action, ...details }).then(dismissNotice, (error) => notify(error.message, 5000));
  }

  toggleBreakpoint() {
    const node = this.picked.index;
    this.control("break", { node, on: !this.answer.breakpoints.includes(node) });
  }

  goTo(event) {
    this.timeline.goTo(event);
    this.draw();
    $("moments").querySelector("[aria-current=true]")?.scrollIntoView({ block: "nearest" });
    if (!event) $("moments").scrollTop = 0;
    diagram.reveal(".leaf:is(.running, .stopping)");
  }

  draw() {
    const { shape, trees, timersOf, stateOf } = this.timeline.state(this.wanted);
    const { cursor } = this.timeline;
    const { tree = null, breakpoints = [] } = this.answer ?? {};
    if (shape?.byIndex.get(this.picked?.index) !== this.picked) {
      const isEdit = this.picked && shape && shape.name === diagram.shape?.name;
      this.picked = isEdit ? counterpart(this.picked, shape) : null;
    }

    const look = (node) => {
      const state = stateOf(node);
      const isAsker = cursor?.by === node.index;
      const hasBreakpoint = shape.id === tree && breakpoints.includes(node.index);
      return {
        classes: [state, isAsker && "asker", hasBreakpoint && "breakpoint", node === this.picked && "picked"],
        badge: SYMBOLS[isAsker ? "asker" : state] ?? "",
        says: state,
        timer: timerOf(node, timersOf(node)),
        isActive: state === "running" || state === "stopping",
      };
    };
    diagram.draw(shape, { look, follows: true, badgeWidth: 13, pick: (node) => (this.picked = node) });
    sync($("subtrees"), trees.length > 1 ? trees.map((id) => shapes.get(id)) : [], ({ id }) => id, () => make("button"), (tab, it) => {
      write(tab, it.id === tree ? it.name : `runs ${it.name}`);
      tab.ariaPressed = it === shape;
    });
    this.timeline.draw();
    if (outage.isStale && !cursor) write($("live"), "Last seen");
    if (outage.isStale && cursor) write($("live"), "Back to the end");
    write($("title"), `${shape?.name.replace(/^(.{30}).+/su, "$1…") ?? "Agent"} ${this.label ?? this.id}`);
    write($("state"), cursor ? `◀ At frame ${number(cursor.frame)}` : this.status());
    this.drawPanel();
  }

  status() {
    if (!this.answer) return "…";
    const { tree, is_paused, running } = this.answer;
    if (tree === null) return "⊘ Has left the stage";
    if (outage.isStale) return is_paused ? "‖ Paused when last seen" : "◌ Standing still";
    if (is_paused) return "‖ Paused";
    return running[0]?.grace_left == null ? "▶ Running" : "◼ Stopping";
  }

  drawPanel() {
    const { has_controls, is_paused, tree = null, breakpoints = [], boards = [], data } = this.answer ?? {};
    const { picked } = this;
    const canControl = Boolean(has_controls) && tree !== null;
    Object.assign($("controls"), { disabled: !canControl, hidden: !has_controls });
    $("set-key").hidden = !canControl;
    $("no-controls").hidden = has_controls !== false;
    $("break").disabled = !picked || diagram.shape.id !== tree;
    write($("break"), breakpoints.includes(picked?.index) ? "Remove the breakpoint" : "Break at the chosen node");
    write($("pause"), is_paused ? "Resume" : "Pause");
    write($("node-path"), picked ? `${pathOf(picked)} (${picked.kind})` : "Click one in the tree.");
    $("node-path").className = picked ? "" : "dim";
    drawPorts($("agent-ports"), picked);
    for (const label of document.querySelectorAll(".when")) write(label, this.timeline.cursor ? "(now)" : "");
    // Short lists of numbers, such as places, are kept on one line.
    write($("data"), (data ?? "").replace(/\[\n[-+\d.e,\s]{1,120}\]/g, (list) => list.replace(/\s/g, "").replaceAll(",", ", ")));

    const create = ({ key, heading }) => {
      return heading ? make("p", "dim", heading) : make("button", "row", make("span", "", key), make("span", "value"));
    };
    sync($("boards"), boards.flatMap(rowsOf), (row) => row.id, create, (row, { heading, value }) => {
      if (heading) return;
      write(row.lastChild, value ?? "(transient)");
      row.disabled = !canControl;
    });
  }
}

function timerOf(node, { time_left = null, grace_left = null } = {}) {
  if (grace_left !== null) return node.is_leaf ? `${duration(grace_left)} grace` : "";
  return time_left === null ? "" : `${duration(time_left)} left`;
}

function rowsOf({ name, keys, omitted }, depth) {
  const extent = omitted ? `, without its last ${number(omitted)} keys` : keys.length ? "" : ": no keys";
  const heading = `${name === null ? "Its own" : `Shared “${name}”`}${extent}`;
  return [{ id: `${depth} ${heading}`, heading }, ...keys.map(([key, value]) => ({ id: `${depth}:${key}`, key, value }))];
}

