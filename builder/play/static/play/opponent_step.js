// Add the opponent: to the game in progress if the panel has `data-joins`, or else to the next
// game.
import { bindValues } from "./dom.js";
import { storeNextOpponent, loadNextOpponent } from "./next_opponent.js";
import * as storage from "./storage.js";
import { copyCounters } from "./opponent.js";
import { confirmOpponent } from "./opponent_review.js";

const TIMEOUT_MS = 20000;
const FILE_TIMEOUT_MS = 90000;
const NO_RESPONSE_MESSAGE =
  "The site did not answer. Adding their party needs a connection: try again.";
const RATE_LIMIT_MESSAGE =
  "Too many lists have been read from this network. Try again in a few minutes.";
const FILE_TOO_LARGE_MESSAGE = "That file is larger than the limit of 20 MB.";
const STORAGE_ERROR_MESSAGE =
  "This browser could not store their party. Allow site data or free some space.";

const getPanel = () => document.getElementById("opponent-step");

async function postForm(url, body) {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), body.has("file") ? FILE_TIMEOUT_MS : TIMEOUT_MS);
  try {
    const response = await fetch(url, { method: "POST", body, signal: controller.signal });
    if (response.status === 413) return { error: FILE_TOO_LARGE_MESSAGE };
    return response.status === 429 ? { error: RATE_LIMIT_MESSAGE } : await response.json();
  } catch {
    return { error: NO_RESPONSE_MESSAGE };
  }
}

/** Resolves to `{opponent}` or `{error}` for `list`, a string or a File, or to `{}` if cancelled. */
async function fetchOpponent(panel, list, edition) {
  const body = new FormData();
  body.set(list instanceof File ? "file" : "text", list);
  body.set("edition", edition ?? "");
  const progress = list instanceof File && panel.querySelector("[data-reading]");
  if (progress) progress.hidden = false;
  const response = await postForm(panel.dataset.reads, body);
  if (progress) progress.hidden = true;
  return response.review ? { opponent: await confirmOpponent(response.review, postForm) } : response;
}

const isInProgress = (game) => Boolean(game) && !game.history.at(-1).over;

/** Resolves to whether `opponent` joined the game. If it has ended, store them for the next one. */
async function addToCurrentGame(opponent) {
  const game = await storage.updateGame((storedGame) => {
    if (!isInProgress(storedGame)) return storedGame.history;
    const previous = storedGame.setup.opponent;
    storedGame.setup = { ...storedGame.setup, opponent };
    // Every step, so that Undo does not reset their counters either.
    return storedGame.history.map((step) => copyCounters(step, previous, opponent));
  });
  if (!isInProgress(game)) storeNextOpponent(opponent);
  return isInProgress(game);
}

function renderPanel(panel, { opponent, error, question } = {}) {
  bindValues(panel, {
    error,
    question,
    asking: !opponent,
    chosen: opponent &&
      `${opponent.title}: ${opponent.pieces.map((gameModel) => gameModel.name).join(", ")}`,
    cautions: (opponent?.cautions ?? []).map(([text, detail], key) => ({ key, text, detail })),
  });
}

/** Add the list in `file`, or else the one in the textarea. */
async function addList(panel, file) {
  const textarea = panel.querySelector("textarea");
  const joinsCurrentGame = "joins" in panel.dataset;
  const edition = joinsCurrentGame
    ? (await storage.loadGame())?.setup.edition
    : panel.dataset.edition;
  const { opponent, error } = await fetchOpponent(panel, file ?? textarea.value, edition);
  if (!opponent) return renderPanel(panel, { error });
  if (!joinsCurrentGame) storeNextOpponent(opponent);
  const hasJoined = joinsCurrentGame && (await addToCurrentGame(opponent));
  textarea.value = "";
  renderPanel(panel, hasJoined ? {} : { opponent });
  return document.dispatchEvent(new Event("opponent-added"));
}

/** Add the party on the page that a link or a sheet's QR code opens. */
async function addLinkedParty(panel, shouldReplace) {
  const { opponent, error } = await fetchOpponent(
    panel,
    new URL(panel.dataset.path, location.href).href,
  );
  if (error) return renderPanel(panel, { error });
  const game = await storage.loadGame();
  if (!isInProgress(game)) {
    storeNextOpponent(opponent);
    return renderPanel(panel, { opponent });
  }
  const currentOpponent = game.setup.opponent;
  if (currentOpponent && currentOpponent.code !== opponent.code && !shouldReplace) {
    return renderPanel(panel, {
      question: `Your game in progress is against ${currentOpponent.title}.`,
    });
  }
  await addToCurrentGame(opponent);
  return location.assign(`${panel.dataset.table}#theirs`);
}

const ACTIONS = {
  add: addList,
  against: (panel) => addLinkedParty(panel, false),
  replace: (panel) => addLinkedParty(panel, true),
  async change(panel) {
    storeNextOpponent(null);
    renderPanel(panel);
  },
};

let runningAction;

/** Run one action at a time. A second call returns the promise of the running one. */
function runAction(panel, action) {
  if (panel.getAttribute("aria-busy") === "true") return runningAction;
  panel.setAttribute("aria-busy", true);
  runningAction = action(panel)
    .catch(() => renderPanel(panel, { error: STORAGE_ERROR_MESSAGE }))
    .then(() => panel.setAttribute("aria-busy", false));
  return runningAction;
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-opponent]");
  if (button) runAction(getPanel(), ACTIONS[button.dataset.opponent]);
});

// Start first adds a list that is still in the textarea, and stops if it cannot be parsed.
document.addEventListener("submit", async (event) => {
  const panel = getPanel();
  const textarea = panel.querySelector("textarea");
  const hasUnsentText = () => textarea.value.trim() && !textarea.closest("[hidden]");
  if (!event.target.contains(panel) || !hasUnsentText()) return;
  event.preventDefault();
  await runAction(panel, addList);
  if (hasUnsentText()) panel.scrollIntoView({ block: "center" });
  else document.getElementById("start").click();
});

function initializePanel(panel) {
  if (document.documentElement.matches(".old-browser")) return;
  const isBeforeGame = !("joins" in panel.dataset || "path" in panel.dataset);
  renderPanel(panel, { opponent: (isBeforeGame && loadNextOpponent()) || null });
  panel.hidden = false;
}

// Also on Back, since the opponent may have been added or taken since.
addEventListener("pageshow", () => initializePanel(getPanel()));
initializePanel(getPanel());

const addFile = (file) => runAction(getPanel(), (panel) => addList(panel, file));

document.addEventListener("change", ({ target }) => {
  if (!getPanel().contains(target) || !target.files?.length) return;
  addFile(target.files[0]).then(() => (target.value = ""));
});

// A pasted picture is added at once, and so is pasted text before a game.
document.addEventListener("paste", ({ target, clipboardData }) => {
  const panel = getPanel();
  if (!panel.contains(target)) return;
  if (clipboardData.files.length && !clipboardData.getData("text/plain")) {
    addFile(clipboardData.files[0]);
  } else if (!("joins" in panel.dataset)) {
    setTimeout(() => panel.querySelector("[data-opponent=add]")?.click());
  }
});
