// Every tree, with how many agents are in each node.

const BUSIEST = 8;

class CrowdView {
  answer = null;
  shape = null;
  picked = null;
  /** The last tree and node that were shown, to come back to after an edit or a restore. */
  chosen = null;
  /** The pages of names past the first, up to the one that is shown. Each is of those `after` an agent. */
  pages = [];
  wasListing = false;
  /** Whether the pointer is on the list. On a phone, `:hover` would stay after a touch. */
  isPointedAt = false;
  /** What the game calls the agents that are listed. */
  labels = {};
  /** The `tree` and the node's `identity` that a link has asked for, until they have been counted. */
  linked = null;

  async refresh() {
    const { picked } = this;
    const page = this.pages.at(-1);
    const node = picked && [this.shape.id, picked.index];
    // Once a later page has been found, it takes turns with the counts.
    const isListing = (this.wasListing = page && !(page.isFound && this.wasListing));
    const listed = [...$("named").children].map((link) => link.item);
    const answer = await ask("crowd", { node, after: isListing ? page.after : null, listed });
    const { labels, named, is_complete, is_page_full } = answer;
    const isFound = is_complete || is_page_full;
    this.labels = labels;
    if (!isListing) this.answer = { ...answer, namedFor: picked };
    else if (isFound || !page.isFound) Object.assign(page, { named, is_page_full, isFound });
    return answer;
  }

  pick(shape, node = shape?.root) {
    Object.assign(this, { shape, picked: node, pages: [] });
    if (shape) this.chosen = { name: shape.name, node };
  }

  nextPage() {
    this.pages.push({ after: (this.pages.at(-1) ?? this.answer).named.at(-1), named: [], isFound: false });
  }

  /** Replaces a tree that is gone with the one of its name, or else with the busiest. */
  pickAgain(trees) {
    const busiestFirst = trees.toSorted((a, b) => b.agents - a.agents).map(({ shape }) => shape);
    const edited = busiestFirst.find(({ name }) => name === this.chosen?.name);
    if (edited) this.pick(edited, counterpart(this.chosen.node, edited));
    else if (this.answer.is_complete || !this.chosen) this.pick(busiestFirst[0]);
  }

  followLink(trees) {
    const shape = trees.find(({ shape }) => shape.name === this.linked.tree)?.shape;
    if (shape) this.pick(shape, shape.nodes.find(({ identity }) => identity === this.linked.identity));
    if (shape) diagram.unfoldTo(this.picked, shape);
    if (shape || this.answer.is_complete) this.linked = null;
  }

  draw() {
    if (!this.answer) return diagram.draw(null, {});
    const trees = Object.entries(this.answer.trees).map(([id, tally]) => ({ shape: shapes.get(+id), ...tally }));
    if (!trees.some(({ shape }) => shape === this.shape)) this.pickAgain(trees);
    if (this.linked) this.followLink(trees);
    trees.sort((a, b) => a.shape.name.localeCompare(b.shape.name));
    sync($("trees"), trees, ({ shape }) => shape.id, () => make("button"), (tab, { shape, agents }) => {
      write(tab, `${shape.name} · ${number(agents)}`);
      tab.ariaPressed = shape === this.shape;
    });

    const { agents = 0, nodes = {} } = trees.find(({ shape }) => shape === this.shape) ?? {};
    const countOf = (node) => nodes[node.index] ?? 0;
    diagram.draw(this.shape, {
      badgeWidth: 8.5 * number(agents).length,
      pick: (node) => this.pick(this.shape, node),
      look: (node) => ({
        classes: [countOf(node) && "occupied", breaks.has(this.shape, node, null) && "breakpoint", node === this.picked && "picked"],
        badge: countOf(node) ? number(countOf(node)) : "",
        says: counted(countOf(node), "agent"),
        share: countOf(node) / (agents || 1),
        isActive: countOf(node) > 0,
      }),
    });
    this.drawPanel(countOf, agents);
    write($("freshness"), this.freshness());
  }

  drawPanel(countOf, agents) {
    const { picked, pages, answer } = this;
    write($("picked"), picked?.name ?? "The stage is empty");
    write($("headcount"), picked ? `${counted(countOf(picked), "agent")} in ${pathOf(picked)}` : "");
    $("crowd-break").disabled = !picked;
    write($("crowd-break"), breaks.has(this.shape, picked, null) ? "Remove the breakpoint" : "Break here, for all agents");
    drawPorts($("crowd-ports"), picked);
    const { named = [], is_page_full } = pages.at(-1) ?? (answer.namedFor === picked ? answer : {});
    // A list that shifted under the pointer would open the wrong agent.
    if (!this.isPointedAt || this.listed !== named.length > 0) {
      sync($("named"), named, (id) => id, (id) => Object.assign(make("a", "", id), { href: `#agent=${id}` }));
      this.listed = named.length > 0;
    }
    for (const link of $("named").children) {
      write(link, this.labels[link.item] ?? link.item);
      link.classList.toggle("labelled", link.item in this.labels);
    }
    $("more").hidden = !is_page_full;
    $("earlier").hidden = !pages.length;

    const leaves = this.shape?.nodes.filter((node) => node.is_leaf && countOf(node)) ?? [];
    const busiest = leaves.sort((a, b) => countOf(b) - countOf(a)).slice(0, BUSIEST);
    const create = (node) => make("button", "row", make("span", "", node.name), make("span", "dim", ancestors(node).find(({ name, kind }) => name !== kind)?.name ?? ""), make("b"));
    sync($("busiest"), busiest, (node) => node, create, (row, node) => {
      write(row.lastChild, number(countOf(node)));
      row.style.setProperty("--share", `${(100 * countOf(node)) / agents}%`);
    });
  }

  freshness() {
    const { trees, status, is_complete, age, uncounted } = this.answer;
    const sum = Object.values(trees).reduce((sum, { agents }) => sum + agents, 0);
    const notes = ["Click a node to list the agents in it."];
    if (!is_complete) notes.push(`Counted ${number(Math.min(sum, status.agents))} of ${number(status.agents)} so far.`);
    else if (age > 1) notes.push(`A large crowd is counted in slices: the oldest is from ${Math.round(age)} s ago.`);
    if (uncounted) notes.push(`${counted(uncounted, "agent")} on further trees are left out.`);
    return notes.join(" ");
  }
}

