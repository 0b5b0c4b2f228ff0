// The cards that the player has pinned for comparison, stored for each browser tab.
const MAX_PINS = 3;
const getById = (id) => document.getElementById(id);
const storageKey = `pins ${getById("search").getAttribute("action")}`;
let pins = []; // each has the `show` key of its card

export function startPins() {
  try {
    pins = JSON.parse(sessionStorage.getItem(storageKey)) ?? [];
  } catch {
    /* a browser may refuse the storage */
  }
  getById("detail").addEventListener("click", ({ target }) => {
    if (target.closest("#pins button")) storePins([]);
    else if (target.closest("#pin")) togglePin(getById("bench").dataset.show);
  });
  showPins();
}

export function showPins() {
  const { show } = getById("bench").dataset;
  const visiblePins = listVisiblePins();
  getById("pin")?.setAttribute(
    "aria-pressed",
    visiblePins.some((pin) => pin.show === show),
  );
  const tray = getById("pins");
  const link = tray.querySelector("a");
  const names = visiblePins.map((pin) => pin.name).join(" · ");
  const text = visiblePins.length === 1 ? `${names}. Pin another.` : names;
  if (tray.firstElementChild.textContent !== text) tray.firstElementChild.textContent = text;
  tray.hidden = !visiblePins.length;
  if (visiblePins.length) link.search = new URLSearchParams(visiblePins.map((pin) => ["pin", pin.show]));
}

// A removed model's pin is hidden, not deleted, so that Undo restores it. Names are read from the
// rows, because a nickname may change.
function listVisiblePins() {
  if (!pins.length) return [];
  const names = new Map(
    [...document.querySelectorAll("a[data-show] [data-name]")].map((name) => [
      name.closest("a").dataset.show,
      name.textContent,
    ]),
  );
  return pins
    .filter(({ show }) => names.has(show))
    .map(({ show }) => ({ show, name: names.get(show) }));
}

function togglePin(show) {
  const otherPins = listVisiblePins().filter((pin) => pin.show !== show);
  storePins(
    pins.some((pin) => pin.show === show) ? otherPins : [...otherPins, { show }].slice(-MAX_PINS),
  );
}

function storePins(newPins) {
  pins = newPins;
  try {
    sessionStorage.setItem(storageKey, JSON.stringify(pins));
  } catch {
    /* then they last as long as the page */
  }
  showPins();
}
