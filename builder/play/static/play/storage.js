// The one game on this device. It is in IndexedDB because the service worker, which clears it at
// log-out, cannot reach localStorage.
import { upgradeGame } from "./upgrade.js";
import { updateUnsentResult } from "./results.js";

const DATABASE_NAME = "table";
const channel = new BroadcastChannel(DATABASE_NAME);

/** Calls `listener` when another tab, or logging out, has changed the game. */
export const watchGame = (listener) => channel.addEventListener("message", listener);

const awaitRequest = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

// Close the connection after each transaction, because an open one blocks deleting the database.
async function runTransaction(mode, callback) {
  const openRequest = indexedDB.open(DATABASE_NAME, 1);
  openRequest.onupgradeneeded = () => openRequest.result.createObjectStore("game");
  const database = await awaitRequest(openRequest);
  try {
    const transaction = database.transaction("game", mode);
    const completion = new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = () => reject(transaction.error);
    });
    const [result] = await Promise.all([callback(transaction.objectStore("game")), completion]);
    if (mode === "readwrite") channel.postMessage(null);
    return result;
  } finally {
    database.close();
  }
}

const readUnsent = async (store) => (await awaitRequest(store.get("unsent"))) ?? {};

/** Return the stored game, which may be of an older version. */
async function readGame(store) {
  const [setup, history] = await Promise.all(
    [store.get("setup"), store.get("history")].map(awaitRequest),
  );
  return { setup, history, unsent: await readUnsent(store) };
}

export const loadGame = () =>
  runTransaction("readonly", async (store) => upgradeGame(await readGame(store)));

export const saveNewGame = (setup, history) =>
  runTransaction("readwrite", (store) => {
    store.put(setup, "setup");
    store.put(history, "history");
  });

/** Reads and writes in one transaction, so that two tabs cannot lose each other's taps. */
export const updateGame = (getNewHistory) =>
  runTransaction("readwrite", async (store) => {
    const storedGame = await readGame(store);
    const game = upgradeGame(storedGame);
    if (!game) return null;
    const before = { setup: game.setup, step: game.history.at(-1) };
    game.history = getNewHistory(game);
    store.put(game.history, "history");
    if (game.setup !== storedGame.setup) store.put(game.setup, "setup");
    if (updateUnsentResult(game.unsent, before, { setup: game.setup, step: game.history.at(-1) })) {
      store.put(game.unsent, "unsent");
    }
    return game;
  });

/** Delete the game, but keep the unsent results. */
export const clearGame = () =>
  runTransaction("readwrite", (store) => {
    store.delete("setup");
    store.delete("history");
  });

export const clearAll = () =>
  runTransaction("readwrite", (store) => {
    store.clear();
  });

export const loadUnsent = () => runTransaction("readonly", readUnsent);

/** Delete the unsent result with `key`, unless its `revision` has changed since it was read. */
export async function dropUnsent({ key, revision }) {
  await runTransaction("readwrite", async (store) => {
    const unsent = await readUnsent(store);
    if (unsent[key]?.result.revision === revision) delete unsent[key];
    store.put(unsent, "unsent");
  });
  channel.dispatchEvent(new Event("message")); // notify this tab too
}
