// One agent's story: the lines around one moment, and that moment. The server has the rest.

const SYMBOLS = {
  running: "▶", stopping: "◼", succeeded: "✓", failed: "✗", stopped: "⊘", skipped: "↷", error: "!", asker: "↯", turned: "⇄",
};
const LEGENDS = { succeeded: "succeeded, true", failed: "failed, false", asker: "asked for the stop", turned: "test that turned" };
const LINE_SYMBOLS = { ...SYMBOLS, gap: "⋯", laps: "↻", hit: "◆" };
const NO_STORY = { lines: [], stops: [], count: 0, place: 0, moment: null, parts: new Map() };

function gameTime(millis) {
  const padded = (part, digits) => String(Math.floor(part)).padStart(digits, "0");
  const hours = millis >= 3.6e6 ? `${Math.floor(millis / 3.6e6)}:` : "";
  return `${hours}${padded((millis / 6e4) % 60, hours ? 2 : 1)}:${padded((millis / 1e3) % 60, 2)}.${padded(millis % 1e3, 3)}`;
}

function ago(seconds) {
  const whole = Math.max(0, Math.floor(seconds));
  if (whole === 0 && !isRecording) return "just now";
  const span = whole < 120 ? `${whole} s` : whole < 7200 ? `${Math.floor(whole / 60)} min` : `${Math.floor(whole / 3600)} h`;
  return `${span} ${isRecording ? "before" : "ago"}`;
}

class Timeline {
  /** The story at its end, and where it is shown. They differ while the user looks back. */
  latest = NO_STORY;
  shown = NO_STORY;
  /** What the user has chosen, as a line's `mark` or the slider's `place`. With `null`, the end. */
  cursor = null;
  /** Whether the server has yet to answer for the cursor. */
  isSeeking = false;
  /** Whether what is shown has yet to be scrolled to. */
  hasJumped = false;

  /** The moment that the user has gone back to, if any. */
  get past() {
    return this.cursor && this.shown !== this.latest ? this.shown.moment : null;
  }

  async refresh(id, fresh) {
    const { cursor } = this;
    const known = this.shown.parts;
    const answer = await ask("story", { id, fresh, at: cursor, all: $("every").checked, have: [...known.keys()] });
    if (cursor !== this.cursor) return;
    const parts = new Map([...answer.lines, answer.moment].filter(Boolean).map((it) => [it, known.get(it) ?? answer.parts[it]]));
    this.shown = { ...answer, parts, lines: answer.lines.map((it) => parts.get(it)), moment: parts.get(answer.moment) };
    if (!cursor) this.latest = this.shown;
    // A place shifts as old lines are dropped, and a mark does not.
    else if (this.isSeeking) Object.assign(this, { cursor: { mark: this.shown.moment.line.mark }, isSeeking: false, hasJumped: true });
  }

  goTo(cursor) {
    Object.assign(this, { cursor, isSeeking: Boolean(cursor) });
    if (!cursor) Object.assign(this, { shown: this.latest, hasJumped: true });
  }

  /** `now` is the game time in seconds. */
  draw(now) {
    const { lines, stops, count, place } = this.shown;
    const last = Math.max(0, count - 1);
    Object.assign($("cursor"), { max: last, value: this.cursor?.place ?? place, disabled: !count });
    $("live").ariaPressed = !this.cursor;
    write($("live"), this.cursor ? "Back to live" : "● Live");

    sync($("marks"), [...new Set(stops)], (stop) => stop, () => make("span", "asker", SYMBOLS.asker), (mark, stop) => {
      mark.style.left = `${(100 * stop) / (last || 1)}%`;
    });
    const create = () => make("li", "", make("button", "row", ...["dim", "dim", "symbol", "text"].map((name) => make("span", name))));
    const keyOf = ({ mark }) => mark.join();
    sync($("moments"), lines.toReversed(), keyOf, create, (item, line) => {
      const texts = [ago(now - line.millis / 1000), gameTime(line.millis), LINE_SYMBOLS[line.style] ?? "·", line.text];
      texts.forEach((text, column) => write(item.firstChild.children[column], text));
      item.className = line.style ?? "";
      item.title = `Frame ${number(line.frame)}: ${line.text}`;
      item.firstChild.ariaCurrent = Boolean(this.past) && keyOf(this.past.line) === keyOf(line);
    });
  }

  /** Scrolls the list, and not a phone's whole page, to the line that is shown. */
  reveal() {
    const list = $("moments");
    const line = list.querySelector("[aria-current=true]")?.getBoundingClientRect();
    const { top, bottom } = list.getBoundingClientRect();
    if (!line) list.scrollTop = 0;
    else if (line.top < top || line.bottom > bottom) list.scrollTop += (line.top + line.bottom - top - bottom) / 2;
    this.hasJumped = false;
  }
}

$("legend").append(...Object.entries(SYMBOLS).map(([state, symbol]) => {
  return make("span", state, make("b", "", symbol), ` ${LEGENDS[state] ?? state}`);
}));

