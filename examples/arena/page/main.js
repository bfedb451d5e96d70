// Keys in, and panels and frames out.

import { Scene } from "./draw.js";
import { Link } from "./link.js";

const $ = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");

const scene = new Scene($("ground"));
let epoch = null;
let hasStandby = false;
let notice = { text: "", until: 0 };

const link = new Link({
  onHosts({ host, standby }) {
    hasStandby = Boolean(standby);
    $("host").textContent = host?.name ?? "nobody";
    $("standby").textContent = standby?.name ?? "nobody";
    // Hosts that share a process have names of their own, and always come in pairs.
    $("no-standby").hidden = hasStandby || host?.name !== host?.address;
  },

  onView(view) {
    const { status, you, npcs, players, thoughts } = view;
    if (epoch !== null && status.epoch > epoch) {
      const text = `A new host carried on from frame ${count(status.first_frame)}`;
      notice = { text, until: performance.now() + 4000 };
      scene.ripple();
    }
    epoch = status.epoch;
    scene.update(view);

    const figures = { ...status, coins: you.coins, potions: you.potions };
    for (const id of ["epoch", "frame", "npcs", "players", "coins", "potions"]) {
      $(id).textContent = count(figures[id]);
    }
    const [x, y] = players.find((player) => player.number === you.number).at;
    Object.assign($("player").dataset, { number: you.number, x, y });
    showBoss(npcs.find((npc) => npc.boss?.phase));
    showThoughts(npcs[0], thoughts);
  },
});

function showBoss(npc) {
  $("boss").hidden = !npc;
  $("boss-phase").textContent = npc?.boss.phase ?? "";
  $("boss-doing").textContent = npc?.doing ?? "";
  $("boss-health").value = npc?.health ?? 0;
}

function nameOf({ is_merchant, is_minion, boss }) {
  if (is_merchant) return "The merchant";
  return boss ? "The boss" : `The nearest ${is_minion ? "minion" : "raider"}`;
}

function showThoughts(npc, thoughts) {
  $("thinker").textContent = npc ? `${nameOf(npc)} is in` : "Nobody is near";
  const lines = thoughts.map((name, depth) => {
    const line = document.createElement("li");
    line.textContent = name;
    line.style.paddingLeft = `${Math.max(0, depth - 1) * 10}px`;
    return line;
  });
  $("thoughts").replaceChildren(...lines);
}

const KEYS = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
  strike: ["Space"],
};
const held = new Set();

function steer() {
  const is = (action) => KEYS[action].some((code) => held.has(code));
  link.steer({ x: is("right") - is("left"), y: is("down") - is("up"), strike: is("strike") });
}

function onKey(event) {
  const isDown = event.type === "keydown";
  if (!Object.values(KEYS).flat().includes(event.code)) return;
  if (isDown && (event.ctrlKey || event.metaKey || event.altKey)) return;
  event.preventDefault();
  if (event.repeat) return;
  if (isDown) held.add(event.code);
  else held.delete(event.code);
  steer();
}

addEventListener("keydown", onKey);
addEventListener("keyup", onKey);
addEventListener("blur", () => {
  held.clear();
  steer();
});
$("move").addEventListener("click", () => link.askForAMove());
$("ground").addEventListener("click", ({ clientX, clientY }) => {
  const npc = scene.npcAt(clientX, clientY);
  if (npc) window.open(`inspector/#agent=${npc.id}`, "_blank", "noopener");
});
$("ground").addEventListener("pointermove", ({ clientX, clientY }) => {
  $("ground").style.cursor = scene.npcAt(clientX, clientY) ? "pointer" : "";
});

requestAnimationFrame(function paint(now) {
  const news = now < notice.until ? notice.text : "";
  const text = link.isLive ? news : "Waiting for a host…";
  if ($("notice").textContent !== text) $("notice").textContent = text;
  $("move").disabled = !(link.isLive && hasStandby);
  scene.draw(now);
  requestAnimationFrame(paint);
});
