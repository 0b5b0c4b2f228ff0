// Reload My entry when the player's next step changes, unless the player is typing.
const notice = document.getElementById("step-changed");
const { stamp: renderedDigest, stampAt: digestUrl, seconds: pollSeconds } = notice.dataset;
const offlineNotice = document.getElementById("step-offline");
const TIMEOUT_MS = 10000;
let timer;
let isPolling = false;
let isNavigating = false;

const isTyping = () => document.activeElement.matches("input[type=number]");

async function hasStateChanged() {
  const controller = new AbortController();
  setTimeout(() => controller.abort(), TIMEOUT_MS);
  const response = await fetch(digestUrl, { cache: "no-store", signal: controller.signal });
  if (response.status === 404) return true; // the link was replaced, and the reloaded page says so
  if (!response.ok) throw new Error(response.statusText);
  return (await response.json()).stamp !== renderedDigest;
}

function reloadPage() {
  history.scrollRestoration = "manual"; // the new step is at the top
  location.reload();
}

async function pollState() {
  if (isPolling || document.hidden) return;
  clearTimeout(timer);
  isPolling = true;
  const hasChanged = await hasStateChanged().catch(() => null);
  isPolling = false;
  offlineNotice.hidden = hasChanged !== null;
  if (hasChanged && isTyping()) notice.hidden = false;
  else if (hasChanged && !isNavigating) reloadPage();
  timer = setTimeout(pollState, pollSeconds * 1000);
}

// A reload would cancel the player's own navigation, which is often what changed the step.
function suspendReload() {
  isNavigating = true;
  setTimeout(() => {
    isNavigating = false;
  }, TIMEOUT_MS);
}

document.addEventListener("submit", suspendReload);
document.addEventListener(
  "click",
  ({ target }) => target.closest("a[href]:not([data-card-link])") && suspendReload(),
);
notice.querySelector("button").addEventListener("click", reloadPage);
document.addEventListener("visibilitychange", pollState);
addEventListener("online", pollState);
addEventListener("pageshow", ({ persisted }) => {
  if (!persisted) return;
  isNavigating = false;
  pollState();
});
timer = setTimeout(pollState, pollSeconds * 1000);
