// On a phone, one of the three panes is visible at a time. The bottom bar selects either list.
const getById = (id) => document.getElementById(id);
const scrollPositions = {};
let listTab; // the open list, or the one that the open card came from

export function startPanes() {
  listTab = document.body.dataset.tab = getById("models") ? "party" : "recruit";
  history.replaceState({ tab: document.body.dataset.tab }, "");
  addEventListener("popstate", (event) => event.state?.tab && openPane(event.state.tab));
  getById("leave").addEventListener("click", closeCard);
  markCurrentPane();
}

// While a card covers its list, the header's back link returns to that list.
function closeCard(event) {
  if (document.body.dataset.tab !== "detail" || !getById("thumb").offsetHeight) return;
  event.preventDefault();
  history.back();
}

// Opening a card adds a history entry, so that Back returns to the list.
export function visitPane(tab) {
  const addsHistoryEntry =
    tab === "detail" && document.body.dataset.tab !== tab && getById("thumb").offsetHeight;
  history[addsHistoryEntry ? "pushState" : "replaceState"]({ tab }, "");
  openPane(tab);
}

export function markCurrentPane() {
  for (const link of getById("thumb").children) {
    if (link.dataset.tab === listTab) link.setAttribute("aria-current", "true");
    else link.removeAttribute("aria-current");
  }
}

function openPane(tab) {
  const { dataset } = document.body;
  scrollPositions[dataset.tab] = scrollY;
  dataset.tab = tab;
  if (tab !== "detail") listTab = tab;
  const backLink = getById("leave").firstElementChild;
  const coversList = tab === "detail" && getById("thumb").offsetHeight;
  backLink.setAttribute("aria-label", coversList ? "Back to the list" : backLink.title);
  markCurrentPane();
  getById(tab).focus({ preventScroll: true });
  scrollTo(0, tab === "detail" ? 0 : (scrollPositions[tab] ?? 0));
}
