// Runs on every page: clears storage after a log-out, sends the outbox and offers to resume a game.
import { startOutbox } from "../parties/outbox.js";
import { dropRemovedPhotos } from "./photos.js";
import { sendResults } from "./result_outbox.js";
import * as storage from "./storage.js";

const LOGGED_OUT_COOKIE = "eldfall_logged_out"; // set by logging out, and by deleting the account

// Over plain HTTP there is no service worker and no Clear-Site-Data, so the page clears the game
// and the pending changes itself.
async function clearStorageIfLoggedOut() {
  if (!document.cookie.includes(`${LOGGED_OUT_COOKIE}=`)) return;
  const clearLocalStorage = async () => localStorage.clear();
  await Promise.allSettled([storage.clearAll(), clearLocalStorage()]);
  document.cookie = `${LOGGED_OUT_COOKIE}=; path=/; max-age=0`;
}

async function showResumeLink() {
  const resumeLink = document.querySelector("[data-resume]");
  if (!resumeLink) return;
  const game = await storage.loadGame();
  resumeLink.hidden = !game || game.history.at(-1).over;
}

async function startPage() {
  await clearStorageIfLoggedOut();
  startOutbox();
  await Promise.allSettled([sendResults(), showResumeLink(), dropRemovedPhotos()]); // storage may be unavailable
}

document.addEventListener(
  "visibilitychange",
  () => document.hidden || dropRemovedPhotos().catch(() => {}),
);
startPage();
