// The Mine and Theirs tabs. The selected tab is in the URL's hash, so that it survives a reload.
import { bindValues } from "./dom.js";
import { buildOpponentView } from "./opponent.js";

const getById = (id) => document.getElementById(id);
let renderedCode;

function showSide() {
  const side = location.hash === "#theirs" ? "theirs" : "mine";
  getById("game").dataset.side = side;
  for (const tab of getById("sides").querySelectorAll("button"))
    tab.setAttribute("aria-pressed", tab.value === side);
}

export function renderOpponent(setup, step) {
  const values = buildOpponentView(setup, step);
  bindValues(getById("their-party"), values);
  bindValues(getById("their-adding"), values);
  getById("their-party").className = `stack colour-${setup.opponent?.colour}`;
  getById("odds").search = values.oddsQuery;
  const code = setup.opponent?.code ?? "";
  if (code !== renderedCode) getById("their-adding").parentElement.open = !code;
  renderedCode = code;
}

getById("sides").addEventListener("click", ({ target }) => {
  const tab = target.closest("button");
  if (!tab) return;
  history.replaceState(null, "", tab.value === "theirs" ? "#theirs" : location.pathname);
  showSide();
});
addEventListener("hashchange", showSide);
showSide();
