// The device's outbox: every change and game result that the server has not acknowledged.
// Each page sends and shows all of its queues, but for one that the page's own script runs.
import { ChangeQueue } from "./queue.js";
import { buildNotices, getNoticesKey } from "./status.js";
import { listQueueNames } from "./change_store.js";

const FLUSH_TIMEOUT_MS = 8000;
const container = document.getElementById("outbox");
const pageQueueName = document.querySelector("[data-outbox-queue]")?.dataset.outboxQueue;
const queues = new Map();
// The queues that had changes waiting when this page, which shows their subject, was rendered.
const staleQueues = new Set();
let renderedNoticesKey = "";

// A queue is named "collection", or by the path of a party or of its games.
function getUrls(name) {
  if (name === "collection") return { post: "/collection", page: "/collection" };
  if (name.endsWith("/games")) return { post: name, page: name.replace(/games$/, "record") };
  return { post: `${name}/change`, page: name };
}

function isSubjectShown(name) {
  if (document.querySelector("[data-shows-all-data]")) return true;
  if (name === "collection") return false;
  const partyKey = name.split("/")[2];
  return (
    location.href.includes(partyKey) || document.getElementById("main").innerHTML.includes(partyKey)
  );
}

function getQueue(name) {
  if (!queues.has(name)) {
    queues.set(name, new ChangeQueue({ name, url: getUrls(name).post, onUpdate: showOutbox }));
  }
  return queues.get(name);
}

function showOutbox() {
  const staleQueueList = [...staleQueues];
  const isDelayed = (queue) =>
    queue.errorKind === "offline" || (staleQueues.has(queue) && !queue.errorKind);
  const pendingCount = [...queues.values()]
    .filter(isDelayed)
    .flatMap((queue) => queue.pending).length;
  const isSaved =
    staleQueueList.length > 0 && staleQueueList.every((queue) => !queue.changes.listAll().length);
  const pendingNotice = container.querySelector("[data-waiting]");
  pendingNotice.hidden = !pendingCount;
  pendingNotice.querySelector("[data-count]").textContent = pendingCount;
  pendingNotice.querySelector("[data-stale]").hidden = !staleQueueList.length;
  container.querySelector("[data-saved]").hidden = !isSaved;
  showErrors();
  container.hidden = !container.querySelector(".notice:not([hidden])");
  document.dispatchEvent(new Event("outbox-changed"));
}

function showErrors() {
  const nonEmptyQueues = [...queues].filter(([, queue]) => queue.changes.listAll().length);
  const key = nonEmptyQueues.map(([, queue]) => getNoticesKey(queue)).join();
  if (key === renderedNoticesKey) return; // rendering again would lose a tap or a selection
  renderedNoticesKey = key;
  const notices = nonEmptyQueues.flatMap(([name, queue]) =>
    buildNotices(queue, getUrls(name).page),
  );
  container.querySelector("[data-errors]").replaceChildren(...notices);
}

function sendAllQueues() {
  return Promise.all(
    listQueueNames()
    .filter((name) => name !== pageQueueName)
    .map((name) => getQueue(name).run()),
  );
}

/** Resolves once `change` is stored on the device or, if storage is refused, has been answered. */
export async function addToOutbox(name, change) {
  const queue = getQueue(name);
  queue.changes.add(change);
  const sendPromise = queue.run();
  if (queue.changes.unstored.has(change.id)) await sendPromise;
}

/** Return the pending and the rejected changes. */
export function listOutbox() {
  const names = new Set([...listQueueNames(), ...queues.keys()]);
  names.delete(pageQueueName);
  return [...names].flatMap((name) => getQueue(name).changes.listAll());
}

/** Tries to send everything now. Resolves to whether the outbox is empty afterwards. */
export async function flushOutbox() {
  sendAllQueues();
  const timeout = new Promise((resolve) => setTimeout(resolve, FLUSH_TIMEOUT_MS));
  await Promise.race([
    Promise.all([...queues.values()].map((queue) => queue.waitForAttempt())),
    timeout,
  ]);
  return listOutbox().length === 0;
}

export function startOutbox() {
  const resumeQueues = () => {
    for (const name of listQueueNames().filter(
        (name) => name !== pageQueueName && isSubjectShown(name),
      )) {
      if (getQueue(name).pending.length) staleQueues.add(getQueue(name));
    }
    sendAllQueues();
  };
  container.querySelector("[data-saved] button").addEventListener("click", () => location.reload());
  addEventListener("pageshow", ({ persisted }) => persisted && resumeQueues());
  addEventListener("online", sendAllQueues);
  document.addEventListener("visibilitychange", () => document.hidden || sendAllQueues());
  resumeQueues();
}
