// Draws the latest view. It decides nothing: it only glides things to where the host says they are.

import { drawBlow, drawBoss, drawCaptions, drawMerchant, drawPlayer, drawRaider } from "./figures.js";
import { drawCamp, drawGround, drawLair, drawMarket } from "./ground.js";
import { TAU, ring } from "./pen.js";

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
    drawMarket(pen, view);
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
