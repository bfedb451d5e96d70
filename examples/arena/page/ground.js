// Draws the places: the field, the market, the camps and the lair.

import { coins } from "./notices.js";
import { TAU, disc, label, line, ring, shape } from "./pen.js";

export function drawGround(pen, { extent, market, camps, npcs }, you, halfWidth, halfHeight) {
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

export function drawMarket(pen, { market: radius, potion_price }) {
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
  label(pen, "MARKET: NO BLOWS", 0, -86, "#6ee7b7");
  if (potion_price !== null) label(pen, `Potion: ${coins(potion_price)}`, 0, 45, "#f9a8d4");
}

export function drawCamp(pen, { at: [x, y], is_alarmed }, now) {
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

export function drawLair(pen, { lair: [[x, y], radius], phase }) {
  disc(pen, x, y, radius, "#2b272c");
  disc(pen, x, y, radius * 0.55, "#322c32");
  ring(pen, x, y, radius, phase ? "#f8625a90" : "#6b606b", 2);
  for (let stone = 0; stone < 28; stone++) {
    const [angle, size] = [(stone * TAU) / 28, 5 + noise(stone, 0, 1) * 5];
    disc(pen, x + Math.cos(angle) * (radius + 12), y + Math.sin(angle) * (radius + 12), size, "#4c464e");
  }
}

// The same number in 0..1 for the same cell, on every page.
function noise(column, row, salt) {
  let hash = Math.imul(column, 0x27d4eb2f) ^ Math.imul(row, 0x165667b1) ^ Math.imul(salt, 0x9e3779b1);
  hash = Math.imul(hash ^ (hash >>> 15), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return ((hash ^ (hash >>> 16)) >>> 0) / 2 ** 32;
}
