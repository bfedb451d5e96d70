// The words for what happens to the player, and for why the game is not running.

export const count = (number) => number.toLocaleString("en");
export const coins = (number) => `${count(number)} ${number === 1 ? "coin" : "coins"}`;

const NOTICES = {
  blow_forbidden: () => "The market forbids blows. Step outside its ring to fight.",
  paid: (notice) => `You paid ${coins(notice.coins)}. Your potion is brewing, and will reach you anywhere.`,
  got_potion: () => "You have a potion. You will drink it when your health runs out.",
  refunded: (notice) => `The sale fell through, so you got ${coins(notice.coins)} back.`,
  drank_potion: () => "Your health ran out, so you drank a potion and are healed.",
  sent_home: () => "Your health ran out and you had no potion, so you were sent home to the market.",
};

const STATES = {
  playing: () => "",
  joining: () => "Joining…",
  full: ({ players }) => `The arena is full, with ${players} players. You will join when one leaves.`,
  vacant: () => "No host is running the world. Waiting for one to take over…",
  silent: ({ host }) => `The host, ${host.name}, is not answering. Waiting for it or a standby…`,
  offline: () => "The server has stopped, or cannot be reached. Trying again…",
};

export function explainNotice(notice) {
  return NOTICES[notice?.kind]?.(notice) ?? "";
}

export function explainState(state) {
  return STATES[state.kind](state);
}

export function explainMove({ first_frame }) {
  return `A new host carried on from frame ${count(first_frame)}`;
}
