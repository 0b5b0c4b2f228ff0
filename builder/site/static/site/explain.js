// A phone shows no tooltips, so a tap on a `data-explain` button shows its title until the next tap.
{
  const note = document.getElementById("explanation");
  let activeButton;

  function showExplanation(button) {
    activeButton = button;
    note.textContent = button?.title ?? "";
  }

  addEventListener(
    "click",
    ({ target }) => {
      const button = target.closest("[data-explain]");
      showExplanation(button === activeButton ? null : button);
    },
    true,
  );
  addEventListener("keydown", ({ key }) => key === "Escape" && showExplanation(null));
}
