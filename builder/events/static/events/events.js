// Progressive enhancement: every event page works without this script.
"use strict";

function showScriptControls() {
  for (const control of document.querySelectorAll("[data-copies], [data-ticks]"))
    control.hidden = false;
}

document.addEventListener("htmx:load", showScriptControls);
showScriptControls();

const timeZoneSelect = document.querySelector("[data-guess-zone] [name=time_zone]");
const deviceTimeZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (timeZoneSelect && [...timeZoneSelect.options].some((option) => option.value === deviceTimeZone))
  timeZoneSelect.value = deviceTimeZone;

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

document.addEventListener("click", async (event) => {
  const selectAll = event.target.closest("[data-ticks]");
  if (selectAll)
    for (const checkbox of selectAll.form.querySelectorAll(`[name=${selectAll.dataset.ticks}]`))
      checkbox.checked = selectAll.checked;

  const button = event.target.closest("[data-copies]");
  if (!button) return;
  const input = document.getElementById(button.dataset.copies);
  input.select();
  // Over plain HTTP, as on a venue's Wi-Fi, there is no navigator.clipboard.
  const isCopied = await navigator.clipboard?.writeText(input.value).then(
    () => true,
    () => false,
  );
  if (isCopied || document.execCommand("copy")) button.querySelector("span").textContent = "Copied";
});
