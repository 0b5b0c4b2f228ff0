// Moves finished games to the device's outbox. A result is first stored with the tap that made it.
import { addToOutbox, listOutbox } from "../parties/outbox.js";
import * as storage from "./storage.js";

export async function sendResults() {
  const unsent = await storage.loadUnsent().catch(() => ({})); // IndexedDB may be unavailable
  for (const { url, result } of Object.values(unsent)) {
    await addToOutbox(url, {
      id: `${result.key}-${result.revision}`,
      label: `The game that ended ${result.vp} : ${result.vp_against}`,
      fields: { result: JSON.stringify(result) },
      gameKey: result.key,
      retryable: true,
    });
    await storage.dropUnsent(result);
  }
}

/** The results of `game` and of earlier games that the server does not have, by their game's key. */
export function listUnsentResults(game) {
  const inOutbox = listOutbox()
    .filter(({ gameKey }) => gameKey)
    .map((change) => [change.gameKey, change]);
  return { ...game.unsent, ...Object.fromEntries(inOutbox) };
}
