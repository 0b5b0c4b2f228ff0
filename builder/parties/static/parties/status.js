// Show a queue's save state in #saving, and its errors and rejections in #notice.
import { generateId } from "./change_store.js";

const STATE_LABELS = {
  saved: "Saved",
  saving: "Saving…",
  typing: "Editing…",
  unsaved: "Unsaved. Trying again…",
  offline: "No connection",
  rejected: "Not saved",
};
const ERROR_MESSAGES = {
  denied: "You have been logged out, or the party was deleted.",
  serverError: "The site had an error.",
  storageFull: "The site’s disk is full.",
  renderAborted: "The party is saved, but could not be shown. Undo the last change, or reload.",
};
// These rejections start with the label of their field, so a notice does not repeat it.
const CODES_NAMING_FIELD = ["field-conflict", "invalid-form"];
let renderedNoticesKey = "";

export function showStatus(queue, { typing: isTyping = false } = {}) {
  const indicator = document.getElementById("saving");
  const state = getSaveState(queue, isTyping);
  // A page that was only opened has nothing to report.
  if (state !== (indicator.dataset.state ?? "saved")) {
    indicator.dataset.state = state;
    indicator.textContent = STATE_LABELS[state];
  }
  showNotices(queue);
}

function getSaveState(queue, isTyping) {
  if (queue.pending.length) return queue.errorKind ? "unsaved" : "saving";
  if (isTyping) return "typing";
  if (queue.rejected.length) return "rejected";
  if (queue.errorKind === "renderAborted") return "saved";
  if (ERROR_MESSAGES[queue.errorKind]) return "rejected";
  return queue.errorKind ? "offline" : "saved";
}

function showNotices(queue) {
  const key = getNoticesKey(queue);
  if (key === renderedNoticesKey) return; // rendering again would lose a tap or a selection
  renderedNoticesKey = key;
  document.getElementById("notice").replaceChildren(...buildNotices(queue));
}

// Changes whenever `buildNotices` would give other notices. Empty if it would give none.
export function getNoticesKey(queue) {
  const errorParts = ERROR_MESSAGES[queue.errorKind]
    ? [queue.errorKind, queue.pending.length > 0]
    : [];
  return [...errorParts, ...queue.rejected.map(({ id }) => id)].join();
}

// `subjectUrl` is the page that the changes were made for, if it is not this one.
export function buildNotices(queue, subjectUrl = "") {
  const rejectionNotices = queue.rejected.map((change) =>
    buildRejectionNotice(queue, change, subjectUrl),
  );
  return ERROR_MESSAGES[queue.errorKind]
    ? [buildErrorNotice(queue), ...rejectionNotices]
    : rejectionNotices;
}

function buildErrorNotice(queue) {
  const href = `/account/login?${new URLSearchParams({ next: location.pathname + location.search })}`;
  const actions = [];
  let textContent = ERROR_MESSAGES[queue.errorKind];
  if (queue.pending.length) {
    textContent += " Your changes wait on this device.";
    actions.push(buildButton("Discard them", () => queue.discard(queue.pending)));
  }
  if (queue.errorKind === "denied") {
    actions.unshift(buildElement("a", { className: "button small", href, textContent: "Log in" }));
  }
  return buildNotice([buildElement("p", { textContent })], actions);
}

function buildRejectionNotice(queue, change, subjectUrl) {
  const { label, refusal, code } = change;
  const prefix = CODES_NAMING_FIELD.includes(code) ? "Not applied." : `Not applied: “${label}”.`;
  const parts = [buildElement("p", { textContent: `${prefix} ${refusal}` })];
  if (change.text)
    parts.push(buildElement("p", { className: "rejected-text", textContent: change.text }));
  const actions = [buildButton("Dismiss", () => queue.discard([change]))];
  const resend = (fields) => () => {
    queue.push({ ...change, id: generateId(), fields, refusal: "" });
    queue.discard([change]);
  };
  if (change.clash && change.overwrite)
    actions.unshift(buildButton("Use mine", resend(change.overwrite)));
  if (change.retryable) actions.unshift(buildButton("Try again", resend(change.fields)));
  if (subjectUrl)
    actions.push(
      buildElement("a", { className: "button small", href: subjectUrl, textContent: "Open" }),
    );
  return buildNotice(parts, actions);
}

function buildNotice(parts, actions) {
  const row = buildElement("div", { className: "row" });
  row.dataset.once = "";
  row.append(...actions);
  const container = buildElement("div", { className: "notice warning rejection" });
  container.append(...parts, row);
  return container;
}

function buildButton(textContent, onclick) {
  return buildElement("button", {
    type: "button",
    className: "button small",
    textContent,
    onclick,
  });
}

function buildElement(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}
