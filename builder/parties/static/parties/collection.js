// Steppers for the collection's counts, saved through a `ChangeQueue`.
import { ChangeQueue } from "./queue.js";
import { showStatus } from "./status.js";

const form = document.getElementById("collection");
const keepCheckbox = form.querySelector("[type=checkbox][name=keep]");
const countInputs = [...form.querySelectorAll("[type=number]")];
const getProfileId = (countInput) => countInput.name.replace("own.", "");
let queue;
let editedInput = null;
let countBeforeTyping;
// The state in the server's last response.
let serverState = {
  owned: Object.fromEntries(
    countInputs.map((countInput) => [getProfileId(countInput), Number(countInput.defaultValue)]),
  ),
  keep: keepCheckbox.defaultChecked,
};

function clampCount(countInput, count) {
  return Math.max(0, Math.min(countInput.max, Math.trunc(count)));
}

// Return the server's count for `countInput`, with `pendingFields` applied.
function getDisplayedCount(countInput, pendingFields) {
  let count = serverState.owned[getProfileId(countInput)] ?? 0;
  for (const { profile, by, to } of pendingFields) {
    if (profile === getProfileId(countInput))
      count = clampCount(countInput, to ?? count + Number(by));
  }
  return count;
}

const listPendingFields = () => queue.pending.map((change) => change.fields);

function renderCollection() {
  const pendingFields = listPendingFields();
  let total = 0;
  for (const countInput of countInputs) {
    const count = getDisplayedCount(countInput, pendingFields);
    if (countInput !== editedInput) countInput.value = count;
    countInput.closest(".stepper").classList.toggle("empty-count", count === 0);
    total += count;
  }
  const keep = pendingFields.filter((fields) => fields.keep).at(-1)?.keep;
  keepCheckbox.checked = keep ? keep === "1" : serverState.keep;
  document.getElementById("owned").textContent = `${total} miniature${total === 1 ? "" : "s"}`;
  showStatus(queue, { typing: editedInput !== null });
}

const addContext = (fields) => ({
  ...fields,
  user: form.dataset.user,
  edition: form.dataset.edition,
});

function pushChange(label, fields) {
  queue.push({ label, fields: addContext(fields) });
}

const findCountInput = (control) => control.closest("li").querySelector("[type=number]");

function pushStep(stepper) {
  const countInput = findCountInput(stepper);
  pushChange(countInput.getAttribute("aria-label"), {
    by: stepper.dataset.by,
    profile: getProfileId(countInput),
  });
}

// `was` is the precondition: the server rejects the change if its stored count differs.
function pushCount(countInput, to, was) {
  const overwrite = addContext({ to, profile: getProfileId(countInput) });
  const fields = { ...overwrite, was: String(was) };
  queue.push({ label: countInput.getAttribute("aria-label"), text: to, fields, overwrite });
}

function sendEditedCount() {
  const countInput = editedInput;
  editedInput = null;
  if (countInput)
    pushCount(
      countInput,
      String(clampCount(countInput, Number(countInput.value))),
      countBeforeTyping,
    );
}

function startCollection() {
  const url = form.getAttribute("action");
  queue = new ChangeQueue({
    name: "collection",
    url,
    onResponse: (response) => {
      serverState = response;
    },
    onUpdate: renderCollection,
  });
  form.addEventListener("click", ({ target }) => {
    const stepper = target.closest("[data-by]");
    if (!stepper) return;
    sendEditedCount();
    pushStep(stepper);
  });
  form.addEventListener("input", ({ target }) => {
    if (target.type === "number") {
      if (editedInput !== target)
        countBeforeTyping = getDisplayedCount(target, listPendingFields());
      editedInput = target;
      renderCollection();
    } else if (target === keepCheckbox)
      pushChange(target.labels[0].textContent.trim(), { keep: target.checked ? "1" : "0" });
  });
  for (const name of ["change", "focusout"]) form.addEventListener(name, sendEditedCount);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    sendEditedCount();
  });
  document.addEventListener("visibilitychange", () => document.hidden && sendEditedCount());
  addEventListener("pagehide", sendEditedCount);
  for (const control of form.querySelectorAll("li [hidden]")) control.hidden = false;
  document.getElementById("save").hidden = true;
  queue.run();
}

// A form that failed validation shows unsaved counts, so it is left as a plain form.
const isOldBrowser = document.documentElement.classList.contains("old-browser");
if (!isOldBrowser && !form.querySelector("[aria-invalid]")) startCollection();
