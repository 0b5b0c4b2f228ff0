// The party editor: queue each tap as a change, and render the responses. The server computes every
// price and finding.
import { LiveFields } from "./fields.js";
import { FragmentCache } from "./fragments.js";
import { startKeyboard } from "./keyboard.js";
import { morphNode } from "./morph.js";
import { markCurrentPane, startPanes, visitPane } from "./panes.js";
import { applyPatch } from "./patch.js";
import { showPins, startPins } from "./pins.js";
import { forgetPreview, getPreviewData, showPreview, listEffectiveChanges } from "./preview.js";
import { ChangeQueue } from "./queue.js";
import { filterRecruits, sortRecruits, startSearch } from "./search.js";
import { showStatus } from "./status.js";
import { hideSnackbar, showSnackbar } from "./snackbar.js";
import { generateId } from "./change_store.js";

// A page load that transfers more has no room for the base HTML within 150 KB.
const MAX_WARM_LOAD_BYTES = 80_000;
const getById = (id) => document.getElementById(id);
const editor = getById("bench");
const editorUrl = getById("search").getAttribute("action");
const { revision: initialRevision, edition } = editor.dataset;
const fragments = new FragmentCache();
let queue, liveFields, tabId;
let lastResponse = { lines: [], digest: "" }; // the base that the next response patches
let requestedCard = ""; // the card that was tapped and is not yet rendered
let requestedControl = ""; // the id of the control to open with that card
let deferredHref = ""; // the link that was tapped while changes were pending

function getOriginFields() {
  return { tab: tabId, opened: initialRevision, revision: editor.dataset.revision };
}

function getRequestFields() {
  return { show: editor.dataset.show, open: requestedCard, digest: lastResponse.digest };
}

function onResponse(response, requestFields) {
  lastResponse = { lines: applyPatch(lastResponse.lines, response.patch), digest: response.digest };
  if (Object.values(response.outcomes).at(-1)?.changed === false) hideSnackbar();
  renderEditor();
  if (requestedCard && requestedCard === requestFields.open) {
    requestedCard = "";
    visitPane("detail");
    openControl(requestedControl);
  }
}

function renderEditor() {
  const newEditor = fragments.parseChanges(lastResponse.lines.join("\n"));
  const focusedElement = document.activeElement;
  const pane = focusedElement.closest(".pane");
  const hasCardChanged = newEditor.dataset.show !== editor.dataset.show;
  const hasTitleChanged = newEditor.dataset.title !== editor.dataset.title;
  sortRecruits(newEditor);
  forgetPreview();
  morphNode(editor, newEditor, (field) => liveFields.hasLocalValue(field));
  fragments.expandPlaceholders(editor);
  for (const element of editor.querySelectorAll("[hx-get]")) htmx.process(element);
  if (hasTitleChanged) document.title = `${editor.dataset.title} · Eldfall`;
  filterRecruits();
  markCurrentPane();
  showPins();
  if (hasCardChanged) onCardChanged();
  if (document.activeElement !== focusedElement) {
    const target = focusedElement.isConnected ? focusedElement : pane;
    target?.focus({ preventScroll: true });
  }
}

function onCardChanged() {
  getById("shop")?.removeAttribute("open");
  // After the next paint, because scrolling forces a layout and the history is slow to change.
  requestAnimationFrame(() =>
    setTimeout(() => {
      const query = new URLSearchParams({ show: editor.dataset.show });
      history.replaceState(history.state, "", `${editorUrl}?${query}`);
      getById("detail").scrollTop = 0;
    }),
  );
}

// Open the <details> that contains the element `id`, and focus that element.
function openControl(id) {
  const control = id && getById(id);
  if (!control) return;
  control.closest("details").open = true;
  control.focus();
}

// A menu near the bottom of the screen would open under the fixed bars.
function revealMenu({ target }) {
  if (target.matches(".model .menu[open]"))
    target.lastElementChild.scrollIntoView({ block: "nearest" });
}

function closeMenu(control) {
  const menu = control.closest("details.menu[open]");
  if (!menu) return;
  menu.open = false;
  menu.querySelector("summary").focus({ preventScroll: true });
}

function onQueueUpdate() {
  const { pending } = queue;
  const isTyping = liveFields.drafts.size > 0;
  showPreview(editor, pending);
  liveFields.showPendingValues();
  showStatus(queue, { typing: isTyping });
  if (pending.length || isTyping) return;
  // The edition's banners and links are outside `editor`, so a patch cannot update them.
  if (editor.dataset.edition !== edition) location.reload();
  else if (deferredHref) followDeferredLink();
}

// A print or a game must use the displayed party, so links are deferred until the queue is empty.
function followDeferredLink() {
  const link = [...editor.querySelectorAll("a")].find(({ href }) => href === deferredHref);
  deferredHref = "";
  hideSnackbar();
  if (!queue.rejected.length) link?.click();
}

function handleLinkClick(link) {
  if (link.dataset.show) {
    requestedCard = link.dataset.show;
    requestedControl = link.dataset.opens;
    queue.refresh();
  } else if (link.dataset.tab) {
    requestedCard = "";
    closeMenu(link);
    visitPane(link.dataset.tab);
    openControl(link.dataset.opens);
  } else if (queue.pending.length && !link.closest("#notice, #leave")) {
    deferredHref = link.href;
    showSnackbar("That opens once your changes are saved.");
  } else if (link.id === "share") {
    import("./share_sheet.js").then(
      ({ shareParty }) => shareParty(link),
      () => location.assign(link.href),
    );
  } else return false;
  return true;
}

function handleButtonClick(button) {
  const postData = { ...Object.fromEntries(new FormData(button.form)), ...getOriginFields() };
  if (button.name) postData[button.name] = button.value;
  delete postData.csrfmiddlewaretoken;
  const undoneChange = listEffectiveChanges(queue.pending).at(-1);
  if (postData.action === "undo" && undoneChange) postData.undoes = undoneChange.id;
  const label = button.getAttribute("aria-label") ?? button.textContent.trim();
  const preview = getPreviewData(button);
  deferredHref = "";
  closeMenu(button);
  const { obstacle } = button.dataset;
  if (preview.removes) showSnackbar(`Removed ${preview.removes}.`, { undo: true });
  else if (obstacle) showSnackbar(`${preview.row ?? label}: ${obstacle}.`, { undo: true, isError: true });
  else hideSnackbar();
  if (preview.removes) getFocusAfterRemoval(button).focus({ preventScroll: true });
  queue.push({ fields: postData, label, ...preview });
  if (button.closest("#shop")) {
    getById("shop").open = false;
    getById("shop-toggle").focus();
  }
}

// `button` is about to be hidden, unless it is that of a stepper with other copies.
function getFocusAfterRemoval(button) {
  const stepper = button.closest(".stepper");
  if (!stepper) return button.closest(".pane");
  return stepper.querySelector("span").textContent === "1" ? stepper.lastElementChild : button;
}

function onClick(event) {
  const target = event.target.closest("a, button");
  if (!target) return;
  liveFields.sendDrafts(); // Safari leaves the focus in a field when a button is tapped
  if (target.form?.matches("[data-change]") && target.type === "submit") {
    event.preventDefault();
    if (target.form.matches("[data-live]")) closeMenu(target);
    else handleButtonClick(target);
  } else if (target.matches("a") && !event.ctrlKey && !event.metaKey && handleLinkClick(target)) {
    event.preventDefault();
    event.stopPropagation();
  }
}

// Fetch and render the base HTML, so that the first tap is as quick as any other.
async function fetchBaseHtml() {
  const query = new URLSearchParams({ show: editor.dataset.show });
  const response = await fetch(`${editorUrl}?${query}`, { headers: { "X-Builder": "1" } });
  const { patch, digest } = await response.json();
  if (lastResponse.digest || queue.isRunning) return;
  lastResponse = { lines: applyPatch([], patch), digest };
  renderEditor();
  onQueueUpdate();
}

function startEditor() {
  const url = getById("change").getAttribute("action");
  queue = new ChangeQueue({
    name: editorUrl,
    url,
    getRequestFields,
    onResponse,
    onUpdate: onQueueUpdate,
  });
  // Reuse the id of a closed tab that left pending changes, so that this tab can undo them.
  tabId = queue.pending.at(-1)?.fields.tab ?? generateId();
  liveFields = new LiveFields(editor, queue, getOriginFields);
  editor.addEventListener("click", onClick, { capture: true });
  editor.addEventListener("submit", (event) => {
    if (!event.target.matches("[data-change], #search")) return;
    event.preventDefault();
    liveFields.sendDrafts();
    closeMenu(event.target);
  });
  editor.addEventListener("toggle", revealMenu, { capture: true });
  // The snackbar's Undo refers to the last tap, so hide it on any other change.
  editor.addEventListener("input", ({ target }) => target.closest("[data-live]") && hideSnackbar());
  startPanes();
  startPins();
  startSearch();
  startKeyboard();
  liveFields.collectEarlyInput();
  queue.run();
  scheduleBaseFetch();
}

// The base is as large as the page, so with a cold HTTP cache it waits for the player's input.
function scheduleBaseFetch() {
  const listeners = new AbortController();
  const startFetch = () => {
    listeners.abort();
    if (!lastResponse.digest && !queue.isRunning) fetchBaseHtml().catch(() => {});
  };
  for (const type of ["pointermove", "scroll", "keydown"]) {
    addEventListener(type, startFetch, { capture: true, signal: listeners.signal });
  }
  const resources = performance.getEntriesByType("resource");
  const loadedBytes = resources.reduce((sum, { transferSize }) => sum + transferSize, 0);
  if (loadedBytes < MAX_WARM_LOAD_BYTES) startFetch();
}

if (!document.documentElement.classList.contains("old-browser")) startEditor();
