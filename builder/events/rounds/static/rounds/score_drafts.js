// A score that is typed and not yet sent survives a reload, such as when a judge starts the clock.
// A form with `data-draft` names its game and what it would replace, so a stale draft is not used.
{
  const getKey = (input) =>
    `score-draft ${input.form.dataset.draft} ${input.name} ${input.defaultValue}`;
  const isDraftInput = (input) => input.type === "number" && input.form?.matches("[data-draft]");

  function restoreDrafts() {
    for (const input of document.querySelectorAll("[data-draft] [type=number]")) {
      const draft = sessionStorage.getItem(getKey(input));
      if (draft === null) continue;
      input.value = draft;
      input.closest("details")?.setAttribute("open", "");
    }
  }

  try {
    restoreDrafts();
    document.addEventListener("input", ({ target }) => {
      if (isDraftInput(target)) sessionStorage.setItem(getKey(target), target.value);
    });
  } catch {
    // sessionStorage is unavailable.
  }
}
