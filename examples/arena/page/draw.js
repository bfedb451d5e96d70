// Draws the latest view. It decides nothing: it only glides things to where the host says they are.

const TAU = Math.PI * 2;
const INK = "#0b1312";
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

export class Scene {
  #pen;
  #view = null;
  #bodies = new Map();
  #last = 0;
  #rippled = -Infinity;

  constructor(canvas) {
    this.#pen = canvas.getContext("2d", { alpha: false });
  }

  update(view) {
    const old = this.#bodies;
    const track = (key, facts) => {
      const body = old.get(key) ?? { x: facts.at[0], y: facts.at[1], facing: TAU / 4, flash: 0 };
      if (facts.health < body.health) body.flash = 1;
      return [key, Object.assign(body, facts)];
    };
    this.#view = view;
    this.#bodies = new Map([
      ...view.npcs.map((npc) => track(`npc ${npc.id}`, npc)),
      ...view.players.map((player) => track(`player ${player.number}`, player)),
    ]);
  }

  /** The NPC that is drawn at this place in the window, if any. */
  npcAt(left, top) {
    if (!this.#view) return undefined;
    const pixel = { x: left * devicePixelRatio, y: top * devicePixelRatio };
    const { x, y } = this.#pen.getTransform().inverse().transformPoint(pixel);
    const distance = (body) => Math.hypot(body.x - x, body.y - y);
    const near = [...this.#bodies.values()].filter((body) => "doing" in body && distance(body) < 24);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  }

  ripple() {
    this.#rippled = performance.now();
  }

  draw(now) {
    const [pen, view, dt] = [this.#pen, this.#view, Math.min((now - this.#last) / 1000, 0.5)];
    this.#last = now;
    const { canvas } = pen;
    const [width, height] = [innerWidth, innerHeight].map((n) => Math.round(n * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    pen.resetTransform();
    pen.fillStyle = "#0d1715";
    pen.fillRect(0, 0, width, height);
    if (!view) return;

    const bodies = [...this.#bodies.values()].sort((a, b) => a.y - b.y);
    bodies.forEach((body) => glide(body, dt));
    const you = this.#bodies.get(`player ${view.you.number}`);
    // Never so wide that it shows ground whose NPCs the host leaves out.
    const zoom = Math.max(devicePixelRatio, Math.hypot(width, height) / 1400);
    pen.setTransform(zoom, 0, 0, zoom, width / 2 - you.x * zoom, height / 2 - you.y * zoom);
    pen.textAlign = "center";
    pen.lineCap = pen.lineJoin = "round";

    const boss = bodies.find((body) => body.boss);
    drawGround(pen, view, you, width / zoom / 2, height / zoom / 2);
    if (boss) drawLair(pen, boss.boss);
    drawMarket(pen, view.market);
    view.camps.forEach((camp) => drawCamp(pen, camp, now));
    const raiders = bodies.filter((body) => "doing" in body && !body.is_merchant && body !== boss);
    raiders.forEach((raider) => drawBlow(pen, raider, view.blow_radius));
    if (boss) drawBlow(pen, boss, boss.boss.blow_radius);
    // Beneath the others, whom it is large enough to hide.
    if (boss) drawBoss(pen, boss);
    for (const body of bodies.filter((body) => body !== boss)) {
      if (body.is_merchant) drawMerchant(pen, body);
      else if ("doing" in body) drawRaider(pen, body);
      else drawPlayer(pen, body, body === you);
    }
    drawCaptions(pen, raiders, you);

    const age = (now - this.#rippled) / 1200;
    if (age > 0 && age < 1) ring(pen, you.x, you.y, age * 900, `rgb(110 231 183 / ${0.5 - age / 2})`, 14);
  }
}

function glide(body, dt) {
  const [dx, dy] = [body.at[0] - body.x, body.at[1] - body.y];
  const share = Math.hypot(dx, dy) > 150 ? 1 : 1 - Math.exp(-dt * 18);
  const aim = body.telegraph?.[0];
  const [lookX, lookY] = aim ? [aim[0] - body.x, aim[1] - body.y] : [dx, dy];
  if (Math.hypot(lookX, lookY) > 1.2) {
    const turn = Math.atan2(lookY, lookX) - body.facing;
    body.facing += Math.atan2(Math.sin(turn), Math.cos(turn)) * Math.min(1, dt * 10);
  }
  body.x += dx * share;
  body.y += dy * share;
  body.flash = Math.max(0, body.flash - dt * 4);
}

function drawGround(pen, { extent, market, camps, npcs }, you, halfWidth, halfHeight) {
  pen.fillStyle = "#1b2f29";
  pen.beginPath();
  pen.roundRect(-extent - 20, -extent - 20, extent * 2 + 40, extent * 2 + 40, 40);
  pen.fill();

  const lair = npcs.find((npc) => npc.boss)?.boss.lair;
  const CELL = 56;
  const cells = (middle, half) => {
    const first = Math.floor(Math.max(middle - half - CELL, -extent) / CELL);
    const last = Math.floor(Math.min(middle + half + CELL, extent - CELL) / CELL);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  };
  for (const row of cells(you.y, halfHeight)) {
    for (const column of cells(you.x, halfWidth)) {
      const roll = (salt) => noise(column, row, salt);
      const [x, y, kind] = [(column + roll(1)) * CELL, (row + roll(2)) * CELL, roll(3)];
      const isClear = () => Math.hypot(x, y) > market + 40
        && !(lair && Math.hypot(x - lair[0][0], y - lair[0][1]) < lair[1] + 45)
        && camps.every(({ at }) => Math.hypot(x - at[0], y - at[1]) > 130);
      if (kind < 0.13 && isClear()) drawBush(pen, x, y, 12 + roll(4) * 11);
      else if (kind > 0.95) disc(pen, x, y, 2 + roll(4) * 3, "#3b4c48");
      else if (kind > 0.9) disc(pen, x, y, 1.7, roll(4) < 0.5 ? "#a8995c" : "#7f86b3");
      else if (kind > 0.4) line(pen, [[x - 4, y - 5], [x - 1, y], [x, y - 7], [x + 1, y], [x + 4, y - 4]], "#29463b", 1.4);
    }
  }
}

function drawBush(pen, x, y, size) {
  disc(pen, x + 4, y + 6, size * 1.15, "#15251f");
  for (const turn of [0, 1, 2, 3, 4]) {
    const angle = size + (turn * TAU) / 5;
    disc(pen, x + (Math.cos(angle) * size) / 2, y + (Math.sin(angle) * size) / 2, size * 0.6, "#24483a");
  }
  disc(pen, x - size / 6, y - size / 5, size * 0.55, "#2d5745");
}

function drawMarket(pen, radius) {
  disc(pen, 0, 0, radius, "#39423f");
  for (let course = radius - 11; course > 20; course -= 22) {
    const stone = (TAU * course) / Math.round(course / 5);
    pen.setLineDash([stone - 3, 3]);
    pen.lineCap = "butt";
    ring(pen, 0, 0, course, "#444e4a", 19);
  }
  pen.setLineDash([]);
  pen.lineCap = "round";
  ring(pen, 0, 0, radius, "#6ee7b780", 2);
  for (let stripe = 0; stripe < 7; stripe++) {
    pen.fillStyle = stripe % 2 ? "#f3e9d2" : "#c9574d";
    pen.beginPath();
    pen.roundRect(stripe * 12 - 42, -48, 12, 28, [0, 0, 6, 6]);
    pen.fill();
  }
  pen.fillStyle = "#8a6238";
  pen.fillRect(-38, 17, 76, 12);
  ["#f472b6", "#6ee7b7", "#7dd3fc", "#f472b6"].forEach((colour, n) => disc(pen, n * 17 - 25, 22, 3.5, colour));
}

function drawCamp(pen, { at: [x, y], is_alarmed }, now) {
  disc(pen, x, y, 74, "#26332a");
  disc(pen, x, y, 58, "#33392b");
  disc(pen, x, y, 30 + Math.sin(now / 170 + x) * 2, "#fb923c1f");
  for (const side of [-1, 1]) {
    const [tx, ty] = [x + side * 44, y - 30];
    shape(pen, [[tx - 21, ty + 14], [tx, ty - 20], [tx + 21, ty + 14]], "#7d6b4f");
    shape(pen, [[tx, ty - 20], [tx + 21, ty + 14], [tx, ty + 14]], "#65553e");
    shape(pen, [[tx - 6, ty + 14], [tx, ty - 2], [tx + 6, ty + 14]], "#221d16");
  }
  line(pen, [[x - 9, y + 6], [x + 9, y + 1]], "#5b4128", 4);
  line(pen, [[x - 9, y + 1], [x + 9, y + 6]], "#6d4f31", 4);
  const flame = 13 + Math.sin(now / 90 + y) * 2;
  shape(pen, [[x - 6, y + 2], [x, y - flame], [x + 6, y + 2]], "#fb923c");
  shape(pen, [[x - 3, y + 2], [x, y - flame / 2], [x + 3, y + 2]], "#fde68a");
  if (is_alarmed) {
    const pulse = (now % 1100) / 1100;
    ring(pen, x, y, 74 + pulse * 50, `rgb(251 191 36 / ${0.6 - pulse * 0.6})`, 2);
    ring(pen, x, y, 74, "#fbbf2490", 2);
    label(pen, "ALARM", x, y - 82, "#fbbf24");
  }
}

function drawLair(pen, { lair: [[x, y], radius], phase }) {
  disc(pen, x, y, radius, "#2b272c");
  disc(pen, x, y, radius * 0.55, "#322c32");
  ring(pen, x, y, radius, phase ? "#f8625a90" : "#6b606b", 2);
  for (let stone = 0; stone < 28; stone++) {
    const [angle, size] = [(stone * TAU) / 28, 5 + noise(stone, 0, 1) * 5];
    disc(pen, x + Math.cos(angle) * (radius + 12), y + Math.sin(angle) * (radius + 12), size, "#4c464e");
  }
}

function drawBlow(pen, { telegraph }, radius) {
  if (!telegraph) return;
  const [[x, y], progress] = telegraph;
  disc(pen, x, y, radius * progress, "#f8625a28");
  ring(pen, x, y, radius, "#f8625ac0", 1.5);
}

function drawRaider(pen, raider) {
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

function drawBoss(pen, body) {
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
function drawCaptions(pen, raiders, you) {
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

function drawMerchant(pen, merchant) {
  const { x, y, telegraph, doing } = merchant;
  drawFigure(pen, merchant, 11, "#fbcf6b", null);
  if (telegraph) ring(pen, x, y, 17, "#f472b6", 3.5, telegraph[1]);
  if (doing) label(pen, doing, x, y - 56, "#fbcf6b", 12);
}

function drawPlayer(pen, player, isYou) {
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

function disc(pen, x, y, radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, TAU);
  pen.fill();
}

function ring(pen, x, y, radius, colour, width, share = 1) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.beginPath();
  pen.arc(x, y, radius, -TAU / 4, TAU * (share - 0.25));
  pen.stroke();
}

function line(pen, points, colour, width) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.beginPath();
  points.forEach((point) => pen.lineTo(...point));
  pen.stroke();
}

function shape(pen, points, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  points.forEach((point) => pen.lineTo(...point));
  pen.fill();
}

function label(pen, text, x, y, colour, size = 11) {
  pen.font = `600 ${size}px system-ui, "DejaVu Sans", sans-serif`;
  Object.assign(pen, { strokeStyle: `${INK}c0`, lineWidth: 3, fillStyle: colour });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}

// The same number in 0..1 for the same cell, on every page.
function noise(column, row, salt) {
  let hash = Math.imul(column, 0x27d4eb2f) ^ Math.imul(row, 0x165667b1) ^ Math.imul(salt, 0x9e3779b1);
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return ((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32;
}
