// Shows what the waiting changes will do, from what the server put on their buttons:
//   data-price    what it adds to the total; or data-total, what it makes the total
//   data-row      the name of the row that it adds to the model's or the party's `data-rows` list
//   data-removes  the name of what it removes; its row goes at once
//   data-slot     buttons of one slot replace each other, so that only the last counts
// The server's "add" and "remove-copy" actions also move their profile's stepper.
// No rule is known here, so the verdict waits for the server.

let storedVerdict = null; // a copy of #verdict, while the preview replaces it

export function getPreviewData(button) {
  const { price, total, row, removes, slot } = button.dataset;
  return { price, total, row, removes, slot };
}

// Return the changes in `pending` that no pending Undo reverts.
export function listEffectiveChanges(pending) {
  const applied = [];
  let undone = [];
  for (const change of pending) {
    if (change.fields.action === "undo") undone.push(...applied.splice(-1));
    else if (change.fields.action === "redo") applied.push(...undone.splice(-1));
    else {
      applied.push(change);
      undone = [];
    }
  }
  return applied;
}

// Call this before a response replaces the verdict.
export function forgetPreview() {
  storedVerdict = null;
}

export function showPreview(editor, pending) {
  const changes = listEffectiveChanges(pending);
  showRows(editor, changes);
  markButtons(editor, changes);
  showCounts(editor, changes);
  showTotal(changes);
  showVerdict(pending.length > 0);
  if (pending.length) document.getElementById("undo").setAttribute("aria-disabled", "false");
}

function showVerdict(isPending) {
  const verdict = document.getElementById("verdict");
  if (isPending && !storedVerdict) {
    storedVerdict = verdict.cloneNode(true);
    verdict.className = "badge pending";
    verdict.textContent = "Pending";
  } else if (!isPending && storedVerdict) {
    verdict.className = storedVerdict.className;
    verdict.replaceChildren(...storedVerdict.childNodes);
    storedVerdict = null;
  }
}

function showCounts(editor, changes) {
  const differences = new Map();
  for (const { fields } of changes) {
    const [verb, profile] = fields.action.split(" ");
    const step = { add: 1, "remove-copy": -1 } [verb];
    if (step) differences.set(profile, (differences.get(profile) ?? 0) + step);
  }
  for (const stepper of editor.querySelectorAll(".stepper")) {
    const { profile, count } = stepper.dataset;
    const newCount = Math.max(0, Number(count) + (differences.get(profile) ?? 0));
    setText(stepper.children[1], newCount);
    stepper.classList.toggle("empty-count", !newCount);
  }
  const modelCount = document.getElementById("model-count");
  const difference = [...differences.values()].reduce((sum, step) => sum + step, 0);
  setText(modelCount, Math.max(0, Number(modelCount.dataset.count) + difference));
}

// Writing the same text again would still cause a layout.
function setText(element, value) {
  if (element.textContent !== String(value)) element.textContent = value;
}

function showRows(editor, changes) {
  for (const list of editor.querySelectorAll("[data-rows]")) {
    const addedChanges = changes.filter(
      ({ row, fields }) => row && (fields.model ?? "") === list.dataset.rows,
    );
    if (!addedChanges.length && !list.hasChildNodes()) continue;
    list.replaceChildren(
      ...addedChanges.map(({ row, price }) => {
        const item = document
          .getElementById("waiting-row")
          .content.firstElementChild.cloneNode(true);
        item.querySelector("b").textContent = row;
        item.querySelector(".cost").textContent = price;
        return item;
      }),
    );
  }
}

function markButtons(editor, changes) {
  for (const markedElement of editor.querySelectorAll(".leaving, .tapped")) {
    markedElement.classList.remove("leaving", "tapped");
  }
  for (const { fields, removes } of listLastChangePerSlot(changes)) {
    const buttons = editor.querySelectorAll(`button[name=action][value="${CSS.escape(fields.action)}"]`);
    const button = [...buttons].find((button) => !button.closest(".leaving, .stepper"));
    if (removes) button?.closest("li")?.classList.add("leaving");
    else if (button?.hasAttribute("aria-pressed")) button.classList.add("tapped");
    // The panel's other suggestions were computed for the previous party.
    if (fields.action === "replace") editor.querySelector(".advice")?.classList.add("leaving");
  }
}

function showTotal(changes) {
  const points = document.getElementById("points");
  const storedTotal = Number(points.dataset.total);
  const size = Number(points.dataset.size);
  let total = storedTotal;
  for (const change of listLastChangePerSlot(changes)) {
    total = Number(change.total ?? total + Number(change.price ?? 0));
  }
  const remainingPoints = size - total;
  const remainder = points.querySelector("span");
  setText(points.querySelector("b"), total);
  setText(remainder, remainingPoints < 0 ? `${-remainingPoints} over` : `${remainingPoints} left`);
  remainder.classList.toggle("over", remainingPoints < 0);
  setText(document.getElementById("points-left"), Math.max(0, remainingPoints));
  const segment = document.getElementById("meter-preview");
  segment.setAttribute("x", `${(100 * storedTotal) / size}%`);
  segment.setAttribute("width", `${(100 * Math.max(0, total - storedTotal)) / size}%`);
}

function listLastChangePerSlot(changes) {
  return [...new Map(changes.map((change) => [change.slot ?? change.id, change])).values()];
}
