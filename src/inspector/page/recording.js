// The agents of a recording, a page at a time.

class RecordingView {
  answer = null;
  page = 0;
  /** What the answer is to. A recording does not change, so it is asked for once. */
  query = null;

  async refresh() {
    const query = { text: $("filter").value, page: this.page };
    if (query.text !== this.query?.text || query.page !== this.query.page) {
      Object.assign(this, { answer: await ask("crowd", query), query });
    }
    return this.answer;
  }

  draw() {
    if (!this.answer) return;
    const { agents, matches, has_more } = this.answer;
    const create = ([id, label]) => Object.assign(make("a", "", make("span", "", label ?? ""), make("span", "dim", id)), { href: `#agent=${id}` });
    sync($("recorded"), agents, ([id]) => id, create);
    write($("recorded-count"), counted(matches, "agent"));
    $("next-recorded").disabled = !has_more;
    $("previous-recorded").disabled = !this.query.page;
  }
}

function drawRecording({ saved_at, agents, unrecorded }) {
  const when = new Date(saved_at * 1000).toLocaleString("en", { dateStyle: "medium", timeStyle: "long" });
  const missing = unrecorded ? ` The recorder had no room for ${number(unrecorded)} more.` : "";
  write($("saved"), `A recording of ${counted(agents, "agent")}, saved on ${when}.${missing}`);
}

