// Store the server's game payload, and open the table.
import { createGameState } from "./actions.js";
import { getRound } from "./selectors.js";
import { popNextOpponent } from "./next_opponent.js";
import * as storage from "./storage.js";

const getById = (id) => document.getElementById(id);
const showStorageError = () => {
  getById("storage-error").hidden = false;
};

async function startGame() {
  const setup = JSON.parse(getById("setup").textContent);
  const nextOpponent = popNextOpponent();
  setup.opponent ??= nextOpponent;
  await storage.saveNewGame(setup, [createGameState(setup)]);
  location.replace(getById("table").href);
}

async function startOrConfirm() {
  const storedGame = await storage.loadGame();
  const step = storedGame?.history.at(-1);
  if (!storedGame || step.over || storedGame.history.length === 1) return startGame();
  getById("running").textContent = `${storedGame.setup.title} is in round ${getRound(step)}.`;
  getById("replace").hidden = false;
}

getById("begin").addEventListener("click", () => startGame().catch(showStorageError));
if (!document.documentElement.matches(".old-browser")) startOrConfirm().catch(showStorageError);
