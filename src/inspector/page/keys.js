// The form that sets, adds and deletes an agent's keys.

const keyForm = {
  set(agent, intent) {
    if ($("set-key").reportValidity()) this.send(agent, { do: "set_key", json: $("json").value, intent });
  },

  delete(agent) {
    if ($("key").reportValidity()) this.send(agent, { do: "delete_key" });
  },

  send({ id }, request) {
    ask("control", { id, key: $("key").value, ...request }).then(() => this.refuse(null), (error) => this.refuse(error));
  },

  fill(key, value) {
    [$("key").value, $("json").value] = [key, value ?? ""];
    $("json").select();
    this.refuse(null);
  },

  /** A conflict is a value that may or may not fit, which the user can know better than the server. */
  refuse(error) {
    write($("refusal"), sentence(error?.message ?? ""));
    $("insist").hidden = error?.status !== 409;
  },
};

