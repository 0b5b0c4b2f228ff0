// Copy buttons. Without this, the text can be selected by hand.
for (const button of document.querySelectorAll("[data-copy]")) {
  const source = document.getElementById(button.dataset.copy);
  const label = button.lastElementChild;
  const originalLabel = label.textContent;
  button.hidden = false;
  button.addEventListener("click", async () => {
    source.select();
    // The clipboard API is there only over HTTPS, and a club's server may be plain HTTP.
    const isCopied = await navigator.clipboard?.writeText(source.value).then(
      () => true,
      () => false,
    );
    label.textContent =
      isCopied || document.execCommand("copy") ? "Copied" : "Selected: now copy it";
    setTimeout(() => (label.textContent = originalLabel), 2000);
  });
}
