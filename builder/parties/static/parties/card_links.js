// Load a model's card below its name, instead of following the link.
document.addEventListener("click", async (event) => {
  const link = event.target.closest("a[data-card-link]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  if (document.documentElement.matches(".old-browser")) return;
  event.preventDefault();
  const slot = link.closest("li").querySelector(".entry-card");
  if (slot.firstElementChild) {
    slot.hidden = !slot.hidden;
  } else {
    await htmx
      .ajax("GET", link.href, { source: link, target: slot, select: ".face" })
      .catch(() => {});
    slot.hidden = !slot.firstElementChild; // site/failures.js has reported the error
  }
  link.setAttribute("aria-expanded", !slot.hidden);
});
