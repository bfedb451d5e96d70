// Draws the NPCs and the players, with their blows and captions.

import { INK, TAU, disc, label, line, ring, shape } from "./pen.js";

const CALM = { colour: "#9fb4c7", isQuiet: true };
// By an NPC's label.
const MOODS = {
  "notice": { colour: "#fde047", mark: "!" },
  "chase": { colour: "#fb923c" },
  "wind up": { colour: "#f8625a" },
  "recover": { colour: "#d9967a" },
  "run to help": { colour: "#fbbf24" },
  "search": { colour: "#fbbf24", mark: "?" },
  "flee": { colour: "#c4a7fb" },
  "rest": { colour: "#c4a7fb", mark: "z" },
};
const MINION = "#c084fc";
// By the boss's phase. One that an edit has added is drawn as the first.
const PHASES = { Brawl: "#e8a15c", Swarm: MINION, Frenzy: "#f8625a" };
const BOSS_SIZE = 26;

export function drawBlow(pen, { telegraph }, radius) {
  if (!telegraph) return;
  const [[x, y], progress] = telegraph;
  disc(pen, x, y, radius * progress, "#f8625a28");
  ring(pen, x, y, radius, "#f8625ac0", 1.5);
}

export function drawRaider(pen, raider) {
  const { x, y, facing, telegraph } = raider;
  const mood = MOODS[raider.doing] ?? CALM;
  pen.fillStyle = `${mood.colour}14`;
  pen.beginPath();
  pen.moveTo(x, y);
  pen.arc(x, y, 52, facing - 0.5, facing + 0.5);
  pen.fill();
  const [size, colour] = raider.is_minion ? [8, MINION] : [10, mood.colour];
  drawFigure(pen, raider, size, colour, 0.8 + (telegraph?.[1] ?? 0) * 1.6);
}

export function drawBoss(pen, body) {
  const { x, y, facing, telegraph, boss: { phase } } = body;
  const isDead = body.health === 0 && !phase;
  const out = (angle, length) => [x + Math.cos(facing + angle) * length, y + Math.sin(facing + angle) * length];
  for (const side of [-1, 1]) {
    const horn = [out(side * 0.6, BOSS_SIZE), out(side * 0.7, BOSS_SIZE + 17), out(side * 1.2, BOSS_SIZE)];
    shape(pen, horn, isDead ? "#6b606b" : "#f3e9d2");
  }
  const colour = isDead ? "#4c464e" : bossColour(phase);
  // Its health is in its caption instead.
  drawFigure(pen, { ...body, health: 1 }, BOSS_SIZE, colour, isDead ? null : 1.2 + (telegraph?.[1] ?? 0) * 1.4);
  drawBossCaption(pen, body);
}

function drawBossCaption(pen, { x, y, health, doing, boss: { phase } }) {
  const [left, top, colour] = [x - 45, y - BOSS_SIZE - 26, bossColour(phase)];
  line(pen, [[left, top], [left + 90, top]], INK, 10);
  if (health > 0) line(pen, [[left, top], [left + 90 * health, top]], colour, 6);
  label(pen, phase ? `Boss: ${phase}` : "Boss", x, top - 12, colour, 14);
  if (doing) label(pen, doing, x, y + BOSS_SIZE + 26, colour, 13);
}

function bossColour(phase) {
  return phase ? PHASES[phase] ?? PHASES.Brawl : "#a89aa8";
}

// Nearest first, leaving out any that would cover another, or the player.
export function drawCaptions(pen, raiders, you) {
  const distance = ({ x, y }) => Math.hypot(x - you.x, y - you.y);
  const taken = [{ x: you.x, y: you.y - 22 }, { x: you.x, y: you.y - 50 }];
  for (const raider of raiders.toSorted((a, b) => distance(a) - distance(b))) {
    const { x, y, doing } = raider;
    const mood = MOODS[doing] ?? CALM;
    if (mood.mark) label(pen, mood.mark, x + 13, y - 11, mood.colour, 15);
    const isCrowded = taken.some((other) => Math.abs(other.x - x) < 60 && Math.abs(other.y - y) < 18);
    if (!doing || isCrowded || (mood.isQuiet && distance(raider) > 480)) continue;
    taken.push(raider);
    label(pen, doing, x, y + 25, mood.isQuiet ? "#8ba0ad" : mood.colour, mood.isQuiet ? 10 : 11);
  }
}

export function drawMerchant(pen, merchant) {
  const { x, y, telegraph, doing } = merchant;
  drawFigure(pen, merchant, 11, "#fbcf6b", null);
  if (telegraph) ring(pen, x, y, 17, "#f472b6", 3.5, telegraph[1]);
  if (doing) label(pen, doing, x, y - 56, "#fbcf6b", 12);
}

export function drawPlayer(pen, player, isYou) {
  const { x, y, number, struck } = player;
  const swing = (struck ?? 1) / 0.25;
  if (swing < 1) ring(pen, x, y, 30 + swing * 26, `rgb(233 255 245 / ${1 - swing})`, 4);
  const colour = isYou ? "#6ee7b7" : "#7dd3fc";
  drawFigure(pen, player, 12, colour, swing < 1 ? 0.8 - swing * TAU : 0.8);
  label(pen, isYou ? "you" : `player ${number}`, x, y - 26, colour, 12);
}

// `grip` is the angle of its blade from straight ahead, if it has one.
function drawFigure(pen, { x, y, facing, health, flash }, size, colour, grip) {
  const out = (angle, length) => [x + Math.cos(facing + angle) * length, y + Math.sin(facing + angle) * length];
  disc(pen, x + 2, y + 4, size + 1, "#00000045");
  if (grip !== null) line(pen, [out(grip + 0.4, size), out(grip, size + 14)], "#dfe7ea", 2.5);
  disc(pen, x, y, size + 1.5, INK);
  disc(pen, x, y, size, flash > 0.4 ? "#ffffff" : colour);
  for (const side of [-0.55, 0.55]) disc(pen, ...out(side, size * 0.6), 1.8, INK);
  if (health < 1) {
    const [left, top] = [x - 12, y - size - 7];
    line(pen, [[left, top], [left + 24, top]], INK, 5);
    if (health > 0) line(pen, [[left, top], [left + 24 * health, top]], health > 0.4 ? "#86efac" : "#f8625a", 3);
  }
}
