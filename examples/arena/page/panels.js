// Fills in the panels around the canvas.

import { coins, count, explainNotice, explainState } from "./notices.js";

export const $ = (id) => document.getElementById(id);

// Only a change is written, or a screen reader would repeat it on every frame.
function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

/** `news` is shown if there is nothing wrong to report. */
export function showState(state, news) {
  const { kind, host, standby } = state;
  const name = (peer) => (peer === undefined ? "–" : peer?.name ?? "nobody");
  if (document.body.dataset.state !== kind) document.body.dataset.state = kind;
  write("notice", explainState(state) || news);
  write("host", name(host));
  write("standby", name(standby));
  $("move").disabled = !(kind === "playing" && standby);
  // Hosts that share a process have names of their own, and always come in pairs.
  $("no-standby").hidden = !host || Boolean(standby) || host.name !== host.address;
}

export function showView({ status, you, npcs, players, thoughts, notice, potion_price }) {
  const figures = { ...status, coins: you.coins, potions: you.potions };
  for (const id of ["epoch", "frame", "npcs", "players", "coins", "potions"]) write(id, count(figures[id]));
  const [x, y] = players.find((player) => player.number === you.number).at;
  Object.assign($("player").dataset, { number: you.number, x, y });
  write("price", Number.isInteger(potion_price) ? coins(potion_price) : "coins");
  write("hint", explainNotice(notice));
  showBoss(npcs.find((npc) => npc.boss?.phase));
  showThoughts(npcs[0], thoughts);
}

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
