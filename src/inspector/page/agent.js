// One agent: its tree, timeline, boards and data, and the controls.

/** A search reads every label, so one that has failed is made again only after so many milliseconds. */
const SEARCH_REST = 3000;
const ANSWERS = { succeeded: "true", failed: "false" };

const isActive = (state) => state === "running" || state === "stopping";

class AgentView {
  answer = null;
  picked = null;
  /** The tree whose tab was chosen. */
  wanted = null;
  /** Why the last search failed, and until when that stands. */
  miss = null;
  /** Why its story could not be read. */
  lack = null;
  timeline = new Timeline();

  constructor(id, isTyped) {
    Object.assign(this, { id, isTyped });
  }

  /** Whether the agent is on a stage, as far as the page knows. */
  get isPresent() {
    return Boolean(this.answer?.tree);
  }

  async refresh() {
    if (performance.now() < this.miss?.until) throw this.miss.error;
    const before = this.answer;
    const answer = await ask("agent", { id: this.id, is_typed: this.isTyped }).catch(async (error) => {
      if (this.isTyped && error.status === 404) this.miss = { error, until: performance.now() + SEARCH_REST };
      // The story needs no stage, so the user can still look back.
      if (before && error.status) await this.timeline.refresh(this.id, false).catch(() => {});
      throw error;
    });
    const hasChanged = before?.tree !== answer.tree || before?.is_paused !== answer.is_paused;
    const lack = await this.timeline.refresh(answer.id, hasChanged).catch((error) => error);
    if (lack && !answer.tree && !before) throw lack;
    // From now on with its generation, so that a later agent in its place is not taken for it.
    Object.assign(this, { answer, lack, id: answer.id, isTyped: false, label: answer.label ?? this.timeline.shown.label ?? this.label });
    return answer;
  }

  /** What an address needs after its `#` to open this agent. */
  get link() {
    return { [this.isTyped ? "find" : "agent"]: this.id };
  }

  /** What follows a control happens in the present, so the page goes there. */
  control(action) {
    this.timeline.goTo(null);
    report(ask("control", { id: this.id, do: action }));
  }

  /** The tree that is shown, those that have tabs, and what each of its nodes is doing. */
  scene() {
    const { past, shown } = this.timeline;
    const recorded = new Map(shown.moment?.trees);
    const isLive = !past && this.isPresent;
    const own = isLive ? this.answer.tree : recorded.keys().next().value;
    const running = isLive ? this.answer.running : [];
    const trees = isLive ? [...new Set([own, ...running.map(({ subtree }) => subtree ?? own)])] : [...recorded.keys()];
    const id = trees.includes(this.wanted) ? this.wanted : (past?.tree ?? own);

    const statuses = new Map(Object.entries(recorded.get(id) ?? {}).map(([index, status]) => [+index, status]));
    // A long story is read less often than the stage, which has the last word on what is running.
    for (const [index, { state }] of isLive ? statuses : []) if (isActive(state)) statuses.delete(index);
    for (const it of running.filter(({ subtree }) => (subtree ?? own) === id)) {
      statuses.set(it.node, { ...it, state: it.grace_left === null ? "running" : "stopping" });
    }
    return { shape: shapes.get(id), own, trees, statuses };
  }

  draw() {
    const { shape, own, trees, statuses } = this.scene();
    const { past, cursor } = this.timeline;
    if (shape?.byIndex.get(this.picked?.index) !== this.picked) {
      const isEdit = this.picked && shape && shape.name === diagram.shape?.name;
      this.picked = isEdit ? counterpart(this.picked, shape) : null;
    }

    const { asker = null, turned = [] } = past && past.tree === shape?.id ? past : {};
    const look = (node) => {
      const status = statuses.get(node.index) ?? {};
      const { state, reason } = status;
      const [isAsker, hasTurned] = [asker === node.index, turned.includes(node.index)];
      const hasBreakpoint = breaks.has(shape, node, this.id) || breaks.has(shape, node, null);
      const answer = (isTest(node) || hasTurned) && ANSWERS[state];
      return {
        classes: [state, isAsker && "asker", hasTurned && "turned", hasBreakpoint && "breakpoint", node === this.picked && "picked"],
        badge: SYMBOLS[isAsker ? "asker" : state] ?? "",
        says: answer || state,
        reason: hasTurned ? `${SYMBOLS.turned} turned ${answer}` : reason,
        timer: timerOf(node, status),
        isActive: isActive(state),
      };
    };
    const keeps = [asker, ...turned].map((index) => shape?.byIndex.get(index));
    diagram.draw(shape, { look, keeps, follows: true, badgeWidth: 13, pick: (node) => (this.picked = node) });
    sync($("subtrees"), trees.length > 1 ? trees.map((id) => shapes.get(id)) : [], ({ id }) => id, () => make("button"), (tab, it) => {
      write(tab, it.id === own ? it.name : `runs ${it.name}`);
      tab.ariaPressed = it === shape;
    });
    this.drawTimeline();
    if (outage.isStale && !cursor) write($("live"), "Last seen");
    if (outage.isStale && cursor) write($("live"), "Back to the end");
    const tree = shape?.name.replace(/^(.{30}).+/su, "$1…") ?? "Agent";
    write($("title"), `${this.label ? `${this.label} · ` : ""}${tree} ${this.id}`);
    write($("state"), past ? `◀ At frame ${number(past.line.frame)}, ${ago(this.answer.now - past.line.millis / 1000)}` : this.status());
    this.drawPanel(statuses.get(this.picked?.index)?.reason);
  }

  drawTimeline() {
    const { timeline } = this;
    timeline.draw(this.answer?.now);
    if (isRecording) write($("live"), timeline.cursor ? "Back to the end" : "The end");
    $("no-recorder").hidden = this.answer?.has_recorder !== false;
    write($("no-story"), sentence(this.lack?.message ?? ""));
    if (!timeline.hasJumped) return;
    timeline.reveal();
    diagram.reveal(".leaf:is(.running, .stopping)");
    diagram.reveal(".turned .after");
  }

  status() {
    if (!this.answer) return "…";
    const { is_paused, running } = this.answer;
    const why = this.timeline.latest.moment?.stopped_by;
    if (isRecording) return why ? sentence(why) : "As it was saved";
    if (!this.isPresent) return `⊘ Has ${why?.startsWith("left") ? why : "left the stage"}`;
    if (outage.isStale) return is_paused ? "‖ Paused when last seen" : "◌ Standing still";
    if (is_paused) return why ? `‖ Paused: ${why}` : "‖ Paused";
    return running[0]?.grace_left == null ? "▶ Running" : "◼ Stopping";
  }

  drawPanel(reason) {
    const { picked, timeline } = this;
    const canControl = hasControls && this.isPresent;
    const isNow = this.isPresent && !timeline.past;
    $("controls").disabled = !canControl;
    $("set-key").hidden = !canControl || !isNow;
    $("break").disabled = $("break-all").disabled = !picked;
    write($("break"), breaks.has(diagram.shape, picked, this.id) ? "Remove its break" : "Break this agent");
    write($("break-all"), breaks.has(diagram.shape, picked, null) ? "Remove for all" : "Break all agents");
    write($("pause"), this.answer?.is_paused ? "Resume" : "Pause");
    write($("node-path"), picked ? `${pathOf(picked)} (${picked.kind})` : "Click one in the tree.");
    $("node-path").className = picked ? "" : "dim";
    write($("node-reason"), reason ?? "");
    drawPorts($("agent-ports"), picked);
    write($("boards-when"), isNow ? "" : "(as it was)");
    write($("data-when"), timeline.past ? "(now)" : "");
    // Short lists of numbers, such as places, are kept on one line.
    write($("data"), (this.answer?.data ?? "").replace(/\[\n[-+\d.e,\s]{1,120}\]/g, (list) => list.replace(/\s/g, "").replaceAll(",", ", ")));

    const create = ({ key, heading }) => {
      return heading ? make("p", "dim", heading) : make("button", "row", make("span", "", key), make("span", "value"));
    };
    const boards = (isNow ? this.answer : timeline.shown.moment)?.boards ?? [];
    sync($("boards"), boards.flatMap(rowsOf), (row) => row.id, create, (row, { heading, value }) => {
      if (heading) return;
      write(row.lastChild, value ?? (isNow ? "(transient)" : "(not kept)"));
      row.disabled = !canControl || !isNow;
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

