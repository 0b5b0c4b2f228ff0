// A message at the bottom of the editor. It overlays the page, so that the layout does not shift.
const DISPLAY_DURATION_MS = 10000;
let timer;

export function showSnackbar(text, { undo = false, isError = false } = {}) {
  const snackbar = document.getElementById("snackbar");
  snackbar.querySelector("span").textContent = text;
  snackbar.querySelector("button").hidden = !undo;
  snackbar.classList.toggle("error", isError);
  snackbar.hidden = false;
  clearTimeout(timer);
  timer = setTimeout(hideSnackbar, DISPLAY_DURATION_MS);
}

export function hideSnackbar() {
  document.getElementById("snackbar").hidden = true;
}
