// Walking and striking by touch: a stick for one thumb and a button for the other.

// In pixels from the middle of the stick.
const DEAD_ZONE = 12;
const KNOB_TRAVEL = 34;

/** Calls `steer` only for a change, since a host drops a page that sends too much. */
export function watchTouch(stick, button, steer) {
  let input = { x: 0, y: 0, strike: false };
  const report = (change) => {
    if (Object.entries(change).every(([name, value]) => input[name] === value)) return;
    input = { ...input, ...change };
    steer(input);
  };

  follow(stick, (offset) => {
    const heading = offset && Math.hypot(offset.x, offset.y) > DEAD_ZONE ? nearestOfEight(offset) : { x: 0, y: 0 };
    const travel = KNOB_TRAVEL / (Math.hypot(heading.x, heading.y) || 1);
    stick.firstElementChild.style.translate = `${heading.x * travel}px ${heading.y * travel}px`;
    report(heading);
  });
  follow(button, (offset) => report({ strike: Boolean(offset) }));
}

// Tells `onChange` how far the finger that pressed `element` is from its middle, and `null` once it lifts.
function follow(element, onChange) {
  let finger = null;
  const move = ({ pointerId, clientX, clientY }) => {
    if (pointerId !== finger) return;
    const { left, top, width, height } = element.getBoundingClientRect();
    onChange({ x: clientX - left - width / 2, y: clientY - top - height / 2 });
  };
  const lift = ({ pointerId }) => {
    if (pointerId !== finger) return;
    finger = null;
    onChange(null);
  };
  element.addEventListener("pointerdown", (event) => {
    finger = event.pointerId;
    element.setPointerCapture(finger);
    move(event);
  });
  element.addEventListener("pointermove", move);
  element.addEventListener("pointerup", lift);
  element.addEventListener("pointercancel", lift);
  // A long press would open a menu.
  element.addEventListener("contextmenu", (event) => event.preventDefault());
}

function nearestOfEight({ x, y }) {
  const eighth = Math.PI / 4;
  const angle = Math.round(Math.atan2(y, x) / eighth) * eighth;
  return { x: Math.round(Math.cos(angle)), y: Math.round(Math.sin(angle)) };
}
