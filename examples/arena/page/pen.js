// The strokes that everything on the canvas is made of.

export const TAU = Math.PI * 2;
export const INK = "#0b1312";

export function disc(pen, x, y, radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(x, y, radius, 0, TAU);
  pen.fill();
}

export function ring(pen, x, y, radius, colour, width, share = 1) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.beginPath();
  pen.arc(x, y, radius, -TAU / 4, TAU * (share - 0.25));
  pen.stroke();
}

export function line(pen, points, colour, width) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width });
  pen.beginPath();
  points.forEach((point) => pen.lineTo(...point));
  pen.stroke();
}

export function shape(pen, points, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  points.forEach((point) => pen.lineTo(...point));
  pen.fill();
}

export function label(pen, text, x, y, colour, size = 11) {
  pen.font = `600 ${size}px system-ui, "DejaVu Sans", sans-serif`;
  Object.assign(pen, { strokeStyle: `${INK}c0`, lineWidth: 3, fillStyle: colour });
  pen.strokeText(text, x, y);
  pen.fillText(text, x, y);
}
