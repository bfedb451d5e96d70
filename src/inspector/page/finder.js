// Finds nodes by name in the diagram.

const finder = {
  matches() {
    const wanted = $("node-query").value.trim().toLowerCase();
    return wanted ? (diagram.shape?.nodes.filter((node) => node.name.toLowerCase().includes(wanted)) ?? []) : [];
  },

  /** Goes to the next match, to the one before, or with 0 to the first. */
  step(by) {
    const matches = this.matches();
    const at = matches.indexOf(diagram.found);
    diagram.showFound(matches.at(by && at >= 0 ? (at + by) % matches.length : 0));
  },

  draw() {
    const matches = this.matches();
    const at = matches.indexOf(diagram.found) + 1;
    const count = at ? `${at} of ${matches.length}` : `${matches.length || "None"} found`;
    write($("matches"), $("node-query").value.trim() ? count : "");
    $("previous-match").disabled = $("next-match").disabled = !matches.length;
  },
};

