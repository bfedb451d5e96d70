// Walking and striking by keyboard.

const KEYS = {
  left: ["KeyA", "ArrowLeft"],
  right: ["KeyD", "ArrowRight"],
  up: ["KeyW", "ArrowUp"],
  down: ["KeyS", "ArrowDown"],
  strike: ["Space"],
};

/** Calls `steer` whenever the keys that are held change. */
export function watchKeys(steer) {
  const held = new Set();
  const is = (action) => KEYS[action].some((code) => held.has(code));
  const report = () => steer({ x: is("right") - is("left"), y: is("down") - is("up"), strike: is("strike") });

  function onKey(event) {
    const isDown = event.type === "keydown";
    if (!Object.values(KEYS).flat().includes(event.code)) return;
    if (isDown && (event.ctrlKey || event.metaKey || event.altKey)) return;
    event.preventDefault();
    if (event.repeat) return;
    if (isDown) held.add(event.code);
    else held.delete(event.code);
    report();
  }

  addEventListener("keydown", onKey);
  addEventListener("keyup", onKey);
  addEventListener("blur", () => {
    held.clear();
    report();
  });
}
