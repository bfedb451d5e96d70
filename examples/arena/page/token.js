// Who the player is: one for each tab, who survives a reload.
//
// A duplicated tab gets a copy of `sessionStorage`, so the token is there only between two pages.

export function claimToken() {
  const token = sessionStorage.token ?? crypto.getRandomValues(new BigUint64Array(1))[0];
  const take = () => sessionStorage.removeItem("token");
  take();
  addEventListener("pageshow", take);
  addEventListener("pagehide", () => sessionStorage.setItem("token", token));
  return token;
}
