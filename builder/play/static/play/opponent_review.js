// The dialog in which the player confirms how the opponent's list was parsed.

/**
 * Show `html`, the confirming screen. Resolves to the confirmed opponent, or null if cancelled.
 * `postForm(url, formData)` resolves to the site's response: `opponent`, `review` or `error`.
 */
export function confirmOpponent(html, postForm) {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.className = "review-dialog";
  dialog.setAttribute("aria-labelledby", "opponent-review-title");
  const renderContent = (content) => {
    dialog.innerHTML = content;
    htmx.process(dialog);
  };
  let confirmedOpponent = null;
  dialog.addEventListener("submit", async (event) => {
    const form = event.target;
    if (form.method === "dialog") return;
    event.preventDefault();
    const { opponent, review, error } = await postForm(form.action, new FormData(form));
    if (review) renderContent(review);
    if (error) {
      const notice = dialog.querySelector("[data-error]");
      Object.assign(notice, { textContent: error, hidden: false }).scrollIntoView();
    }
    if (!opponent) return;
    confirmedOpponent = opponent;
    dialog.close();
  });
  renderContent(html);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(confirmedOpponent);
    });
  });
}
