// What the views share. The page's files are joined into one module, in the order of routes.rs.
// Whatever comes from the game reaches the document only through `write` and attributes.

const $ = (id) => document.getElementById(id);
const hasControls = document.body.classList.contains("with-controls");
const isRecording = document.body.classList.contains("recording");
const number = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sentence = (text) => text && text[0].toUpperCase() + text.slice(1);

function duration(seconds) {
  if (seconds >= 1e9) return "∞";
  if (seconds >= 1) return `${seconds.toFixed(1)} s`;
  return seconds >= 1e-3 || seconds === 0 ? `${+(seconds * 1e3).toPrecision(3)} ms` : `${Math.round(seconds * 1e6)} µs`;
}

/** Leaves equal text alone, so that it can be selected while the page is live. */
function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function make(tag, className = "", ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** Gives `parent` a child for each item. Those that stay keep their focus and a click in progress. */
function sync(parent, items, keyOf, create, update) {
  const wanted = new Set(items.map(keyOf));
  const old = new Map();
  for (const child of [...parent.children]) {
    if (wanted.has(child.key)) old.set(child.key, child);
    else child.remove();
  }
  let next = parent.firstElementChild;
  for (const item of items) {
    const child = old.get(keyOf(item)) ?? Object.assign(create(item), { key: keyOf(item) });
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
    child.item = item;
    update?.(child, item);
  }
}

/** Calls `act` with the item of whichever of `parent`'s children is clicked. */
function onPick(parent, act) {
  parent.addEventListener("click", ({ target }) => {
    const child = [...parent.children].find((child) => child.contains(target));
    if (child) act(child.item, target);
  });
}

/** The trees that the server has described, by id. */
const shapes = new Map();

function learn(id, { name, nodes }) {
  const byIndex = new Map(nodes.map((node) => [node.index, node]));
  for (const node of nodes) {
    Object.assign(node, { above: byIndex.get(node.parent), below: [], size: 1 });
    node.above?.below.push(node);
  }
  for (const node of nodes.toReversed()) if (node.above) node.above.size += node.size;
  shapes.set(id, { id, name, nodes, byIndex, root: nodes[0], isOpen: new Map(), isFolded: false });
}

function pathOf(node, between = " › ") {
  return node.above ? `${pathOf(node.above, between)}${between}${node.name}` : node.name;
}

/** The node of `shape` that stands where `node` did before an edit, if any. */
function counterpart(node, shape) {
  if (!node.above) return shape.root;
  const namesakes = (above) => above?.below.filter(({ name }) => name === node.name) ?? [];
  return namesakes(counterpart(node.above, shape))[namesakes(node.above).indexOf(node)];
}

/** Lists the attributes that a file gives `node`. */
function drawPorts(list, node) {
  const create = ([name, text]) => make("div", "", make("dt", "", name), make("dd", "", text));
  sync(list, node?.ports ?? [], (port) => port, create);
}

async function ask(route, query) {
  const response = await fetch(`${location.pathname.replace(/\/*$/, "")}/${route}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ ...query, reads_story: true, known: [...shapes.keys()].slice(-1000) }),
    signal: AbortSignal.timeout(10000),
  }).catch(() => Promise.reject(new Error("the server cannot be reached")));
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  const answer = await response.json();
  for (const [id, shape] of Object.entries(answer?.shapes ?? {})) {
    if (!shapes.has(+id)) learn(+id, shape);
  }
  return answer;
}

let noticeUntil = 0;

/** Shows `text`, unless a notice that is to last is still up. */
function notify(text, milliseconds = 0) {
  if (!milliseconds && performance.now() < noticeUntil) return;
  noticeUntil = performance.now() + milliseconds;
  write($("notice"), sentence(text));
}

/** Tells the user if a request of theirs is refused. */
function report(request) {
  request.then(dismissNotice, (error) => notify(error.message, 5000));
}

function dismissNotice() {
  noticeUntil = 0;
  notify("");
}

