// Chooses the view, wires the buttons, and asks the server ten times a second.

const PERIOD = 100;
const FIGURES = {
  agents: ["Agents", number],
  frame: ["Frame", number],
  polls: ["Polls a tick", number],
  tick_time: ["Tick time", duration],
  preemptions: ["Pre-emptions", number],
  expired_graces: ["Expired graces", number],
  panics: ["Panics", number],
};

const crowd = new CrowdView();
let view = crowd;

function route() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const id = wanted.get("agent") ?? wanted.get("find");
  view = id ? new AgentView(id, !wanted.has("agent")) : crowd;
  document.body.classList.toggle("agent", view !== crowd);
  for (const list of ["moments", "marks"]) $(list).replaceChildren();
  keyForm.refuse(null);
  diagram.draw(null, {});
  draw();
}

function draw() {
  outage.draw(view.link);
  view.draw();
  finder.draw();
}

function drawFigures(status) {
  const create = ([, [label]]) => make("div", "", make("dt", "", label), make("dd"));
  sync($("figures"), Object.entries(FIGURES), ([key]) => key, create, (figure, [key, [, format]]) => {
    write(figure.lastChild, format(status[key]));
  });
}

function on(id, type, act) {
  $(id).addEventListener(type, (event) => {
    if (type === "submit") event.preventDefault();
    act();
    draw();
  });
}

addEventListener("hashchange", route);
on("search", "submit", () => (location.hash = new URLSearchParams({ find: $("query").value.trim() })));

onPick($("trees"), ({ shape }) => crowd.pick(shape));
onPick($("subtrees"), ({ id }) => {
  view.wanted = id;
  view.draw();
});
onPick($("busiest"), (node) => {
  crowd.pick(crowd.shape, node);
  diagram.unfoldTo(node);
  crowd.draw();
  diagram.reveal(".picked");
});
on("more", "click", () => crowd.nextPage());
on("earlier", "click", () => crowd.pages.pop());
on("named", "pointerenter", () => (crowd.isPointedAt = true));
on("named", "pointerleave", () => (crowd.isPointedAt = false));

on("node-query", "input", () => finder.step(0));
on("finder", "submit", () => finder.step(1));
on("previous-match", "click", () => finder.step(-1));

on("live", "click", () => view.goTo(null));
on("cursor", "input", () => view.goTo(view.timeline.moments()[$("cursor").value]));
onPick($("moments"), (event) => view.goTo(event));
on("pause", "click", () => view.control(view.answer.is_paused ? "resume" : "pause"));
on("break", "click", () => view.toggleBreakpoint());
for (const id of ["step", "next-leaf", "request-stop", "force-stop"]) {
  on(id, "click", () => view.control(id.replace("-", "_")));
}
on("set-key", "submit", () => keyForm.set(view, "change"));
on("set-key", "input", () => ($("insist").hidden = true));
on("insist", "click", () => keyForm.set(view, "insist"));
on("add-key", "click", () => keyForm.set(view, "add"));
on("delete-key", "click", () => keyForm.delete(view));
onPick($("boards"), ({ key, value }) => key !== undefined && keyForm.fill(key, value));

route();
for (;;) {
  let rest = document.hidden ? PERIOD * 10 : PERIOD;
  // A hidden page keeps following its agent, so that the timeline is whole when the user is back.
  if (!document.hidden || view !== crowd) {
    try {
      const { status } = await view.refresh();
      drawFigures(status);
      outage.noteStatus(status);
      notify("");
    } catch (error) {
      outage.noteError(error);
      notify(outage.reason ? "" : error.message);
      rest = PERIOD * 5;
    }
    draw();
    await outage.findNewHost();
  }
  await new Promise((resolve) => setTimeout(resolve, rest));
}
