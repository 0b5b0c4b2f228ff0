// The game table's page. Each action is stored first, and then rendered.
import { applyAction } from "./actions.js";
import { buildBoardView } from "./board.js";
import { findModel } from "./selectors.js";
import { isAwake, setWakeLock, cacheForOffline } from "./device.js";
import { bindValues } from "./dom.js";
import { isTimeToScore } from "./scoring.js";
import { listUnsentResults, sendResults } from "./result_outbox.js";
import { SHEET_BUILDERS } from "./sheets.js";
import { renderOpponent } from "./sides.js";
import * as storage from "./storage.js";

const getById = (id) => document.getElementById(id);
const root = getById("game");
let game = null;
let isCachedOffline = false;
let openSheet = null; // the sheet's name, and the id of the model that it shows
let taskQueue = Promise.resolve();

/** Run `task` after all earlier tasks, so that quick taps apply in order. Then render its result. */
function runAndRender(task) {
  taskQueue = taskQueue
    .then(async () => {
      const previousStep = game?.history.at(-1);
      try {
        game = await task();
        getById("storage-error").hidden = true;
      } catch (error) {
        console.error(error);
        getById("storage-error").hidden = false;
        getById("storage-error").scrollIntoView();
      }
      if (previousStep && game && isTimeToScore(game.setup, previousStep, game.history.at(-1)))
        openSheet = { name: "score" };
      renderGame();
      await setWakeLock(Boolean(game) && !game.history.at(-1).over);
    })
    .catch(reportError);
  return taskQueue;
}

function renderGame() {
  root.hidden = !game;
  getById("no-game").hidden = Boolean(game);
  let values;
  if (game) {
    const { setup, history } = game;
    const step = history.at(-1);
    const device = {
      canUndo: history.length > 1,
      isCachedOffline,
      awake: isAwake(),
      unsent: listUnsentResults(game),
    };
    root.className = `colour-${setup.colour}`;
    bindValues(root, buildBoardView(setup, step, device));
    renderOpponent(setup, step);
    values =
      openSheet &&
      SHEET_BUILDERS[openSheet.name](setup, step, findModel(step, openSheet.model), device);
  }
  if (!values) openSheet = null;
  const sheetDialog = openSheet && getById(`sheet-${openSheet.name}`);
  for (const dialog of root.querySelectorAll("dialog[open]"))
    if (dialog !== sheetDialog) dialog.close();
  if (!sheetDialog) return;
  bindValues(sheetDialog, values);
  if (!sheetDialog.open) {
    sheetDialog.showModal();
    sheetDialog.firstElementChild.scrollTop = 0;
  }
}

function showAdjacentCard(offset) {
  const ids = game.history.at(-1).models.map((model) => model.id);
  openSheet.model = ids.at((ids.indexOf(openSheet.model) + offset) % ids.length);
  getById("sheet-card").firstElementChild.scrollTop = 0;
}

function collapseDetails(details) {
  details.open = false;
  details.firstElementChild.focus();
}

root.addEventListener("click", ({ target }) => {
  if (target.matches("dialog")) {
    // a tap on the backdrop
    openSheet = null;
    target.close();
  }
  const button = target.closest("button");
  if (!button || button.getAttribute("aria-disabled") === "true") return;
  const {
    do: action,
    open: sheetName,
    turn,
    value = button.closest("[data-key]")?.dataset.key,
  } = button.dataset;
  const tile = button.closest(".tile");
  const model = tile ? Number(tile.dataset.key) : openSheet?.model;
  if (action) {
    if ("closes" in button.dataset) openSheet = null;
    if ("folds" in button.dataset) collapseDetails(button.closest("details"));
    if (action === "next") scrollTo(0, 0); // where the new turn's reminders are
    runAndRender(() =>
      storage.updateGame((storedGame) => applyAction(storedGame, action, model, value)),
    ).then(sendResults);
  } else if (sheetName || turn) {
    if (sheetName) openSheet = { name: sheetName, model };
    else showAdjacentCard(Number(turn));
    renderGame();
  }
});

// A dialog's `close` event comes late, and a tap that was being stored would open it again.
for (const dialog of root.querySelectorAll("dialog")) {
  for (const type of ["submit", "cancel"])
    dialog.addEventListener(type, () => {
      openSheet = null;
    });
}
// Collapse the hidden Scheme, so that reopening the score sheet does not reveal it.
getById("sheet-score").addEventListener("close", () => {
  getById("my-scheme").open = false;
});
getById("clear").addEventListener("click", () =>
  runAndRender(() => storage.clearGame().then(() => null)),
);
storage.watchGame(() => runAndRender(storage.loadGame));
for (const type of ["opponent-added", "photos-removed"]) {
  document.addEventListener(type, () => runAndRender(storage.loadGame));
}
document.addEventListener("outbox-changed", () => game && renderGame());
document.addEventListener(
  "visibilitychange",
  () => document.hidden || runAndRender(storage.loadGame),
);

async function initializePage() {
  await runAndRender(storage.loadGame);
  if (game) {
    isCachedOffline = await cacheForOffline(root.dataset.worker);
    renderGame();
  } else if (new URLSearchParams(location.search).has("launch")) {
    location.replace(getById("home").href);
  }
}

initializePage();
