// Log out and the export send the device's outbox first. If work remains, the player chooses.
import { flushOutbox } from "../parties/outbox.js";
import { sendResults } from "../play/result_outbox.js";
import * as storage from "../play/storage.js";

// Long enough for site/failures.js to try the connection and press the button again.
const APPROVAL_MS = 10000;
const dialog = document.getElementById("unsent-choice");
let pendingControl = null; // the button or link that the dialog is about
let approval = { control: null, until: 0 };

async function findUnsentWork(purpose) {
  await sendResults().catch(() => {});
  const changes = !(await flushOutbox());
  const game = purpose === "log-out" ? await storage.loadGame().catch(() => null) : null;
  return { changes, game: Boolean(game) && !game.history.at(-1).over };
}

function pressControl(control) {
  approval = { control, until: Date.now() + APPROVAL_MS };
  control.click();
}

function showChoice(control, unsentWork) {
  pendingControl = control;
  for (const line of dialog.querySelectorAll("[data-unsent]"))
    line.hidden = !unsentWork[line.dataset.unsent];
  for (const row of dialog.querySelectorAll("[data-choice-for]")) {
    row.hidden = row.dataset.choiceFor !== control.dataset.sendsOutbox;
  }
  dialog.hidden = false;
  dialog.focus();
}

addEventListener(
  "click",
  async (event) => {
      const control = event.target.closest("[data-sends-outbox]");
      if (
        !control ||
        (!event.isTrusted && control === approval.control && Date.now() < approval.until)
      )
        return;
      event.preventDefault();
      event.stopPropagation();
      if (control.classList.contains("busy")) return;
      control.classList.add("busy");
      const unsentWork = await findUnsentWork(control.dataset.sendsOutbox);
      control.classList.remove("busy");
      if (unsentWork.changes || unsentWork.game) showChoice(control, unsentWork);
      else pressControl(control);
    },
    true,
);

dialog.addEventListener("click", ({ target }) => {
  const choice = target.closest("[data-choice]")?.dataset.choice;
  if (!choice) return;
  dialog.hidden = true;
  if (choice === "proceed") pressControl(pendingControl);
  else pendingControl.focus();
});
