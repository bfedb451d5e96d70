// All breakpoints and all paused agents, which both views list.

/** How many milliseconds pass between two looks. */
const BREAKS_PERIOD = 500;

/** What the server knows this page by. It outlasts a reload, where the browser allows that. */
function pageId() {
  const id = Math.floor(Math.random() * 2 ** 52);
  try {
    return Number((sessionStorage.arborwayPage ??= id));
  } catch {
    return id;
  }
}

const agentLink = (id) => Object.assign(make("a"), { href: `#agent=${id}` });

const breaks = {
  page: pageId(),
  answer: { breakpoints: [], paused: [], paused_count: 0 },
  due: 0,
  /** Counts requests, so that a slow answer does not replace a later one. */
  asked: 0,

  async send(change) {
    const serial = ++this.asked;
    this.due = performance.now() + BREAKS_PERIOD;
    const answer = await ask("breaks", { page: this.page, change });
    if (serial === this.asked) this.answer = answer;
  },

  /** The view's own request reports an outage. */
  async refresh() {
    if (hasControls && performance.now() >= this.due) await this.send(null).catch(() => {});
  },

  change(change) {
    report(this.send(change));
  },

  /** Whether `node` has a breakpoint for this agent alone, or with `null` one for all. */
  has(shape, node, agent) {
    return this.answer.breakpoints.some((it) => it.identity === node?.identity && it.tree === shape.name && it.agent === agent);
  },

  toggle(shape, node, agent) {
    const target = { tree: shape.name, identity: node.identity, agent };
    this.change({ do: this.has(shape, node, agent) ? "remove" : "add", ...target, path: `${shape.name}/${pathOf(node, "/")}` });
  },

  draw() {
    const { breakpoints, paused, paused_count } = this.answer;
    $("breakpoint-list").hidden = !breakpoints.length;
    const createBreakpoint = ({ tree, identity, agent, path }) => {
      const place = Object.assign(make("a", "", path.split("/").at(-1)), { title: path, href: `#${new URLSearchParams({ tree, node: identity })}` });
      const whose = agent ? agentLink(agent) : `every ${tree}`;
      return make("li", "", make("span", "", place, " for ", whose, make("em")), make("button", "", "Remove"));
    };
    sync($("breakpoints"), breakpoints, (it) => JSON.stringify([it.tree, it.identity, it.agent]), createBreakpoint, (row, it) => {
      if (it.agent) write(row.querySelectorAll("a")[1], it.label ?? it.agent);
      write(row.querySelector("em"), it.is_agent_gone ? "The agent has left." : it.is_node_gone ? "The tree no longer has this node." : "");
    });

    $("paused-list").hidden = !paused_count;
    write($("paused-count"), `${paused_count > paused.length ? `${paused.length} of ` : ""}${number(paused_count)}`);
    const createPaused = ({ id }) => make("li", "", agentLink(id), make("button", "", "Resume"));
    sync($("paused"), paused, ({ id }) => id, createPaused, (row, { id, label }) => write(row.firstChild, label ?? id));
  },
};

