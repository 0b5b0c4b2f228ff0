// Download with fetch, because a browser reports a rejected download with no cause and no retry.
{
  const NO_RESPONSE_MESSAGE = "The site did not answer. Check your connection and try again.";

  function showMessage(link, text, kind = "") {
    link.parentElement.querySelector(".download-note")?.remove();
    if (!text) return;
    const note = document.createElement("p");
    Object.assign(note, {
      className: `download-note notice ${kind}`,
      role: "status",
      textContent: text,
    });
    [...link.parentElement.querySelectorAll("a[download]")].at(-1).after(note);
    if (kind) note.scrollIntoView({ block: "nearest" });
  }

  function getFileName(response) {
    const header = response.headers.get("Content-Disposition") ?? "";
    const [, quotedName, encodedName] =
    header.match(/filename="(.*)"|filename\*=utf-8''(.*)/) ?? [];
    return quotedName ?? decodeURIComponent(encodedName ?? "");
  }

  async function saveFile(response) {
    const href = URL.createObjectURL(await response.blob());
    Object.assign(document.createElement("a"), { href, download: getFileName(response) }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }

  async function getErrorMessage(response) {
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    return page.querySelector(".error-page .lead")?.textContent ?? NO_RESPONSE_MESSAGE;
  }

  async function downloadFile(link) {
    showMessage(link, "Making the file…");
    // A 503 response is a page that describes the progress, with a Retry-After header.
    while (true) {
      const response = await fetch(link.href, { headers: { Accept: "*/*, text/html" } });
      if (response.ok) return saveFile(response).then(() => showMessage(link, ""));
      const retrySeconds = response.status === 503 && Number(response.headers.get("Retry-After"));
      if (!retrySeconds) return showMessage(link, await getErrorMessage(response), "error");
      showMessage(link, await getErrorMessage(response));
      await new Promise((resolve) => setTimeout(resolve, retrySeconds * 1000));
    }
  }

  // Read the options from the form, because the updated preview may be late or never arrive.
  function updateLinkQueries() {
    for (const link of document.querySelectorAll("a[data-choices]")) {
      link.search = new URLSearchParams(
        new FormData(document.getElementById(link.dataset.choices)),
      );
    }
  }
  document.addEventListener("input", updateLinkQueries);
  addEventListener("pageshow", updateLinkQueries);

  document.addEventListener("click", async (event) => {
    const link = event.target.closest("a[download]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    if (link.ariaBusy || event.detail > 1) return;
    link.ariaBusy = "true";
    await downloadFile(link).catch(() => showMessage(link, NO_RESPONSE_MESSAGE, "error"));
    link.ariaBusy = null;
  });
}
