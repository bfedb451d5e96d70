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

const crowd = isRecording ? new RecordingView() : new CrowdView();
let view = crowd;
/** Ends the rest between two requests. */
let wake = () => {};
/** Whether the user has changed something since the last request began. */
let isAwaited = false;

function route() {
  const wanted = new URLSearchParams(location.hash.slice(1));
  const id = wanted.get("agent") ?? wanted.get("find");
  view = id ? new AgentView(id, !wanted.has("agent")) : crowd;
  if (wanted.has("tree")) crowd.linked = { tree: wanted.get("tree"), identity: wanted.get("node") };
  document.body.classList.toggle("agent", view !== crowd);
  for (const list of ["moments", "marks"]) $(list).replaceChildren();
  keyForm.refuse(null);
  diagram.draw(null, {});
  hurry();
}

/** Draws what the user has changed, and asks the server for the rest without waiting. */
function hurry() {
  isAwaited = true;
  wake();
  draw();
}

function draw() {
  outage.draw(view.link);
  view.draw();
  breaks.draw();
  finder.draw();
}

function drawFigures(status) {
  const create = ([, [label]]) => make("div", "", make("dt", "", label), make("dd"));
  sync($("figures"), Object.entries(FIGURES), ([key]) => key, create, (figure, [key, [, format]]) => {
    write(figure.lastChild, format(status[key]));
  });
}

function noteAnswer({ status, recording }) {
  if (recording) {
    drawRecording(recording);
    outage.noteRecording();
  } else {
    drawFigures(status);
    outage.noteStatus(status);
  }
}

function on(id, type, act) {
  $(id).addEventListener(type, (event) => {
    if (type === "submit") event.preventDefault();
    act();
    hurry();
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
on("crowd-break", "click", () => breaks.toggle(crowd.shape, crowd.picked, null));
on("filter", "input", () => (crowd.page = 0));
on("next-recorded", "click", () => (crowd.page = crowd.query.page + 1));
on("previous-recorded", "click", () => (crowd.page = crowd.query.page - 1));
on("named", "pointerenter", () => (crowd.isPointedAt = true));
on("named", "pointerleave", () => (crowd.isPointedAt = false));

on("node-query", "input", () => finder.step(0));
on("finder", "submit", () => finder.step(1));
on("previous-match", "click", () => finder.step(-1));

on("live", "click", () => view.timeline.goTo(null));
on("cursor", "input", () => view.timeline.goTo({ place: $("cursor").valueAsNumber }));
onPick($("moments"), ({ mark }) => {
  view.timeline.goTo({ mark });
  hurry();
});
on("pause", "click", () => view.control(view.answer.is_paused ? "resume" : "pause"));
on("break", "click", () => breaks.toggle(diagram.shape, view.picked, view.id));
on("break-all", "click", () => breaks.toggle(diagram.shape, view.picked, null));
for (const id of ["step", "next-leaf", "request-stop", "force-stop"]) {
  on(id, "click", () => view.control(id.replace("-", "_")));
}
on("set-key", "submit", () => keyForm.set(view, "change"));
on("set-key", "input", () => ($("insist").hidden = true));
on("insist", "click", () => keyForm.set(view, "insist"));
on("add-key", "click", () => keyForm.set(view, "add"));
on("delete-key", "click", () => keyForm.delete(view));
onPick($("boards"), ({ key, value }) => key !== undefined && keyForm.fill(key, value));

on("remove-all", "click", () => breaks.change({ do: "remove_all" }));
on("resume-all", "click", () => breaks.change({ do: "resume_all" }));
onPick($("breakpoints"), ({ tree, identity, agent }, target) => target.matches("button") && breaks.change({ do: "remove", tree, identity, agent }));
onPick($("paused"), ({ id }, target) => target.matches("button") && report(ask("control", { id, do: "resume" })));

route();
for (;;) {
  let rest = document.hidden || isRecording ? PERIOD * 10 : PERIOD;
  isAwaited = false;
  breaks.refresh();
  // A hidden page keeps following its agent, so that the timeline is whole when the user is back.
  if (!document.hidden || view !== crowd) {
    try {
      noteAnswer(await view.refresh());
      notify("");
    } catch (error) {
      outage.noteError(error);
      notify(outage.reason ? "" : error.message);
      rest = PERIOD * 5;
    }
    draw();
    await outage.findNewHost();
  }
  if (!isAwaited) await new Promise((resolve) => setTimeout((wake = resolve), rest));
}
