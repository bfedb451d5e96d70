// A tree, drawn from left to right, with a row for each leaf or folded subtree.

const ROW = 26;
const GAP = 30;
const MARGIN = 16;
/** The most room that the text beside a node gets. */
const REASON = 320;
/** A tree with more rows than this starts out folded. */
const ROWS = 28;
/** For how many milliseconds the view stays where the user has put it. */
const HOLD = 4000;
const ICONS = [
  [/^guard|^if_then|^switch/i, "◇"],
  [/selector|fallback|utility/i, "?"],
  [/sequence/i, "→"],
  [/parallel|join|race/i, "⇉"],
  [/forever|repeat|retry|while|loop/i, "↻"],
];

/** A condition, or whatever a guard has for its test. */
const isTest = (node) => node.kind === "condition" || (node.above?.kind === "guard" && node !== node.above.below[0]);
const iconOf = (node) => (node.is_leaf ? "" : (ICONS.find(([kinds]) => kinds.test(node.kind))?.[1] ?? ""));
const ancestors = (node) => (node?.above ? [node.above, ...ancestors(node.above)] : []);
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "13px system-ui, sans-serif";

const diagram = {
  shape: null,
  /** The scale that the user has chosen, if any. */
  zoom: null,
  last: null,
  /** The node that a search has led to. */
  found: null,
  /** Where the running leaves were when they were last brought into sight. */
  followed: null,
  heldUntil: 0,

  /**
   * `look(node)` gives a node's `classes`, `badge`, `timer`, `reason`, `share` and whether it `isActive`.
   * With `follows`, active nodes unfold however many rows that takes, as do those in `keeps`.
   */
  draw(shape, options) {
    const { look, badgeWidth } = options;
    const isNew = shape !== this.shape;
    Object.assign(this, { shape, last: options });
    if (isNew) Object.assign(this, { zoom: null, found: null, followed: null, heldUntil: 0 });
    const boxes = shape ? this.layOut(this.unfolded(), badgeWidth) : [];

    for (const box of boxes) box.look = look(box.node);
    const rightOf = ({ x, width, look }) => x + width + (look.reason ? Math.min(REASON, ruler.measureText(look.reason).width) : 0);
    const width = boxes.reduce((most, box) => Math.max(most, rightOf(box)), 0) + (options.follows ? 90 : 50);
    const height = boxes.reduce((most, box) => Math.max(most, box.y), 0) + ROW + MARGIN;
    const { offsetWidth, offsetHeight } = $("viewport");
    const fits = Math.min((offsetWidth - 20) / width, (offsetHeight - 4) / height);
    this.scale = this.zoom ?? (fits < 0.8 ? 0.95 : Math.min(1.15, fits));
    Object.assign($("diagram").style, { width: `${width}px`, height: `${height}px`, zoom: this.scale });

    const keyOf = ({ node }) => `${shape.id}:${node.index}`;
    sync($("nodes"), boxes, keyOf, createBox, updateBox);
    // Active edges come last, so that they are on top where siblings share a line.
    const edges = boxes.filter((box) => box.above).sort((a, b) => a.look.isActive - b.look.isActive);
    sync($("edges"), edges, keyOf, () => document.createElementNS($("edges").namespaceURI, "path"), updateEdge);
    if (options.follows) this.follow(boxes);
    else if (isNew) this.reveal(".node");
  },

  /** Scrolls after the running leaves when they move, unless the user is looking elsewhere. */
  follow(boxes) {
    const leaves = boxes.filter(({ node, look }) => look.isActive && !node.below.length);
    const places = leaves.map(({ node, y }) => `${node.index}@${y * this.scale}`).join();
    if (places === this.followed || this.found || performance.now() < this.heldUntil) return;
    this.followed = places;
    this.reveal(".leaf:is(.running, .stopping)");
  },

  /** Unfolds the way to `node`, chooses it and scrolls to it. Without one, the search is over. */
  showFound(node) {
    Object.assign(this, { found: node ?? null, followed: null });
    for (const above of ancestors(node)) this.shape.isOpen.delete(above);
    if (node) this.last.pick(node);
    this.redraw();
    if (node) this.reveal(".picked");
  },

  redraw() {
    if (this.last) this.draw(this.shape, this.last);
  },

  /** The nodes whose children are shown: level by level while there are rows, unless the user says. */
  unfolded() {
    const { look, follows, keeps = [] } = this.last;
    const open = new Set();
    const way = [this.found, ...keeps].flatMap(ancestors);
    let rows = 1;
    for (let level = [this.shape.root]; level.length; ) {
      const branches = level.filter((node) => node.below.length);
      const needed = branches.reduce((sum, node) => sum + node.below.length - 1, 0);
      const hasRoom = (!this.shape.isFolded && rows + needed <= ROWS) || rows === 1;
      rows += needed;
      const isOpen = (node) => this.shape.isOpen.get(node) ?? (hasRoom || way.includes(node) || (follows && look(node).isActive));
      const opened = branches.filter(isOpen);
      for (const node of opened) open.add(node);
      level = opened.flatMap((node) => node.below);
    }
    return open;
  },

  layOut(open, badgeWidth) {
    const boxes = [];
    let row = 0;
    const place = (node, above) => {
      node.textWidth ??= Math.min(210, Math.ceil(ruler.measureText(iconOf(node) + node.name).width));
      const width = node.textWidth + (iconOf(node) ? 28 : 23) + badgeWidth;
      const box = { node, above, width, x: above ? above.x + above.width + GAP : MARGIN, isOpen: open.has(node) };
      boxes.push(box);
      const below = box.isOpen ? node.below.map((child) => place(child, box)) : [];
      // A parent stays near its first child, so that it is in sight above a long list.
      box.y = below.length ? Math.min((below[0].y + below.at(-1).y) / 2, below[0].y + ROW * 8) : MARGIN + ROW * row++;
      return box;
    };
    place(this.shape.root);
    return boxes;
  },

  /** Brings one such node into sight. `scrollIntoView` would scroll a phone's whole page too. */
  reveal(selector) {
    const view = $("viewport").getBoundingClientRect();
    const beyond = (box, start, end) => Math.min(box[start] - view[start] - MARGIN, Math.max(0, box[end] - view[end] + 2 * MARGIN));
    const moves = [...$("nodes").querySelectorAll(selector)].map((node) => {
      const box = node.getBoundingClientRect();
      return [beyond(box, "left", "right"), beyond(box, "top", "bottom")];
    });
    const [shortest] = moves.sort((a, b) => Math.hypot(...a) - Math.hypot(...b));
    if (shortest) $("viewport").scrollBy(...shortest);
  },

  /** Folds all below the first branching, except for the way to what is running. */
  fold() {
    if (!this.shape) return;
    this.shape.isOpen.clear();
    this.shape.isFolded = true;
  },

  unfoldTo(node, shape = this.shape) {
    for (const above of ancestors(node)) shape.isOpen.set(above, true);
  },
};

function createBox({ node }) {
  const box = make("button", "box", make("span", "icon", iconOf(node)), make("span", "name", node.name), make("span", "badge"));
  const twisty = Object.assign(make("button", "twisty"), { hidden: !node.below.length });
  twisty.ariaLabel = `Fold or unfold ${node.name}`;
  return make("div", "", box, make("span", "after", twisty, make("span", "reason"), make("span", "timer")));
}

function updateBox(element, { node, x, y, width, isOpen, look }) {
  const [box, after] = element.children;
  const fold = node.below.length ? (isOpen ? "" : "folded") : "leaf";
  element.className = ["node", fold, isTest(node) && "test", ...look.classes].filter(Boolean).join(" ");
  Object.assign(element.style, { left: `${x}px`, top: `${y}px`, width: `${width}px` });
  element.style.setProperty("--share", `${100 * (look.share ?? 0)}%`);
  box.title = [node.name, node.kind !== node.name && node.kind, look.says, look.reason].filter(Boolean).join(" · ");
  write(box.lastChild, look.badge);
  write(after.firstChild, isOpen ? "−" : `+${node.size - 1}`);
  after.firstChild.ariaExpanded = isOpen;
  write(after.children[1], look.reason ?? "");
  write(after.lastChild, look.timer ?? "");
}

function updateEdge(path, { above, x, y, look }) {
  const [fromY, toY, bend] = [above.y + 11, y + 11, x - 9];
  const radius = Math.sign(toY - fromY) * Math.min(6, Math.abs(toY - fromY));
  path.setAttribute("d", `M${above.x + above.width} ${fromY}H${bend}V${toY - radius}Q${bend} ${toY} ${bend + 6} ${toY}H${x}`);
  path.setAttribute("class", look.isActive ? look.classes[0] : "");
}

onPick($("nodes"), ({ node, isOpen }, target) => {
  if (target.matches(".twisty")) diagram.shape.isOpen.set(node, !isOpen);
  else diagram.last.pick(node);
  diagram.redraw();
});

for (const [id, change] of Object.entries({
  fold: () => diagram.fold(),
  unfold: () => diagram.shape?.nodes.forEach((node) => diagram.shape.isOpen.set(node, true)),
  smaller: () => (diagram.zoom = Math.max(0.2, diagram.scale / 1.2)),
  larger: () => (diagram.zoom = Math.min(2.5, diagram.scale * 1.2)),
})) {
  $(id).addEventListener("click", () => {
    change();
    diagram.redraw();
  });
}

const holdView = () => (diagram.heldUntil = performance.now() + HOLD);
for (const type of ["pointerdown", "touchmove", "wheel", "keydown"]) {
  $("viewport").addEventListener(type, holdView, { passive: true });
}

// A finger pans by the browser's own scrolling.
$("viewport").addEventListener("pointermove", ({ buttons, pointerType, movementX, movementY }) => {
  if (buttons !== 1 || pointerType !== "mouse") return;
  $("viewport").scrollBy(-movementX, -movementY);
  holdView();
});

