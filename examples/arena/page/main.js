// Joins the parts: input goes to the link, and views go to the canvas and the panels.

import { Scene } from "./draw.js";
import { watchKeys } from "./keys.js";
import { Link } from "./link.js";
import { explainMove } from "./notices.js";
import { $, showState, showView } from "./panels.js";
import { claimToken } from "./token.js";
import { watchTouch } from "./touch.js";

const NEWS_MS = 4000;

const scene = new Scene($("ground"));
let epoch = null;
let news = { text: "", until: 0 };

const link = new Link(claimToken(), {
  onView(view) {
    if (epoch !== null && view.status.epoch > epoch) {
      news = { text: explainMove(view.status), until: performance.now() + NEWS_MS };
      scene.ripple();
    }
    epoch = view.status.epoch;
    scene.update(view);
    showView(view);
  },
});

watchKeys((input) => link.steer(input));
watchTouch($("stick"), $("strike"), (input) => {
  // On a small screen it hides much of the field.
  $("help").open = false;
  link.steer(input);
});
$("move").addEventListener("click", () => link.askForAMove());
$("ground").addEventListener("click", ({ clientX, clientY }) => {
  const npc = scene.npcAt(clientX, clientY);
  if (npc) window.open(link.urlAtHost(`/inspector/#agent=${npc.id}`), "_blank", "noopener");
});
$("ground").addEventListener("pointermove", ({ clientX, clientY }) => {
  $("ground").style.cursor = scene.npcAt(clientX, clientY) ? "pointer" : "";
});

requestAnimationFrame(function paint(now) {
  showState(link.state, now < news.until ? news.text : "");
  scene.draw(now);
  requestAnimationFrame(paint);
});
