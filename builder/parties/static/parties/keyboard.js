// The editor's shortcuts: "/" searches, arrows move between recruits, Enter adds, Ctrl+Z undoes.
import { visitPane } from "./panes.js";
import { listRows, waitForSearch } from "./search.js";

const getById = (id) => document.getElementById(id);
const searchBox = getById("search").elements.q;

export function startKeyboard() {
  addEventListener("keydown", (event) => {
    if (!event.altKey && !event.isComposing && handleKey(event)) event.preventDefault();
  });
}

// Return whether the key of `event` is a shortcut where it was pressed.
function handleKey({ key = "", target, ctrlKey, metaKey, shiftKey }) {
  const isTyping = target.matches("input:not([type=checkbox]), textarea, select");
  if (ctrlKey || metaKey) return !isTyping && handleHistoryKey(key.toLowerCase(), shiftKey);
  if (target === searchBox) return handleSearchKey(key);
  if (isTyping) return false;
  if (key === "/") {
    visitPane("recruit");
    searchBox.focus();
    searchBox.select();
    return true;
  }
  const row = target.closest("#recruit .profile-row");
  if (row) return handleRowKey(key, row, target);
  if (key !== "ArrowDown" || target !== document.body || !searchBox.offsetHeight) return false;
  focusRow(listVisibleRows()[0]);
  return true;
}

function handleHistoryKey(key, isShiftPressed) {
  if (key !== "z" && key !== "y") return false;
  getById(key === "z" && !isShiftPressed ? "undo" : "redo").click();
  return true;
}

function handleSearchKey(key) {
  // On a phone, Enter only closes the keyboard.
  if (key === "Enter" && matchMedia("(hover: none)").matches) searchBox.blur();
  else if (key === "Enter") waitForSearch().then(addBestMatch);
  else if (key === "ArrowDown") waitForSearch().then(() => focusRow(listVisibleRows()[0]));
  else return false;
  return true;
}

function addBestMatch() {
  const text = searchBox.value.trim().toLowerCase();
  const rows = listVisibleRows().filter((row) => !row.querySelector(".obstacle"));
  // A search also finds roles and abilities, but the player most likely typed a name.
  const hasName = (row) => getAddButton(row).dataset.row.toLowerCase().includes(text);
  const row = rows.find(hasName) ?? listVisibleRows()[0];
  if (!row || !text) return;
  getAddButton(row).click();
  searchBox.select();
}

function handleRowKey(key, row, target) {
  const verticalStep = { ArrowUp: -1, ArrowDown: 1 } [key];
  const horizontalStep = { ArrowLeft: -1, ArrowRight: 1 } [key];
  if (verticalStep) {
    const rows = listVisibleRows();
    const index = rows.indexOf(row) + verticalStep;
    if (index < 0) searchBox.focus();
    else focusRow(rows[index]);
  } else if (horizontalStep) {
    const controls = [...row.querySelectorAll("a, button")].filter(({ offsetWidth }) => offsetWidth);
    controls[controls.indexOf(target) + horizontalStep]?.focus();
  }
  return Boolean(verticalStep || horizontalStep);
}

function listVisibleRows() {
  return listRows().filter((row) => !row.hidden && row.closest("details").open);
}

function focusRow(row) {
  if (row) getAddButton(row).focus();
}

function getAddButton(row) {
  return row.querySelector(".stepper").lastElementChild;
}
