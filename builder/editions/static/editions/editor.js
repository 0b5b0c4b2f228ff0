// Progressive enhancement for the price list and the record forms.
{
  const searchInput = document.querySelector("#find-price");
  if (searchInput) {
    searchInput.hidden = false;
    searchInput.addEventListener(
      "keydown",
      (event) => event.key === "Enter" && event.preventDefault(),
    );
    searchInput.addEventListener("input", () => {
      const query = searchInput.value.trim().toLowerCase();
      for (const table of document.querySelectorAll(".prices")) {
        const rows = [...table.tBodies[0].rows];
        for (const row of rows)
          row.hidden = !row.cells[0].textContent.toLowerCase().includes(query);
        table.hidden = rows.every((row) => row.hidden);
      }
    });
  }

  // Select the price on focus, so that typing replaces it.
  addEventListener("focusin", ({ target }) => target.matches(".prices input") && target.select());
  addEventListener("input", ({ target }) => {
    if (target.matches(".prices input")) target.classList.add("changed");
  });

  addEventListener("click", (event) => {
    const button = event.target.closest("[data-another]");
    if (!button) return;
    event.preventDefault();
    const newInput = button.previousElementSibling.cloneNode(true);
    newInput.value = "";
    button.before(newInput);
    newInput.focus();
  });
}
