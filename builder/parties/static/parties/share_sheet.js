// Pass a party's link and picture to the device's share sheet.
import { getCsrfToken } from "./queue.js";

// Return the data for `navigator.share`, from the share page `page`, a Document. If the picture
// cannot be loaded or shared, it has only the link.
export async function loadShareData(page) {
  const link = page.getElementById("link").value;
  const picturePath = page.getElementById("share-picture")?.getAttribute("src");
  const response = picturePath && (await fetch(picturePath).catch(() => null));
  if (response?.ok) {
    const files = [new File([await response.blob()], "party.png", { type: "image/png" })];
    // Some apps drop `url` when there are files, but use `text` as the caption.
    if (navigator.canShare?.({ files })) return { files, text: link };
  }
  return { url: link };
}

// Return whether the share sheet opened, even if the player then cancelled it.
export function openShareSheet(data) {
  return navigator.share(data).then(
    () => true,
    (error) => error.name === "AbortError",
  );
}

// Create the party's link by posting to the share page at `link.href`. Then open the share sheet on
// a touch screen, or else that page. A browser also refuses the sheet too long after the tap.
export async function shareParty(link) {
  if (link.classList.contains("busy")) return;
  link.classList.add("busy");
  const isShared = await createAndShareLink(link.href).catch(() => false);
  link.classList.remove("busy");
  if (!isShared) location.assign(link.href);
}

async function createAndShareLink(pageUrl) {
  const headers = { "X-CSRFToken": getCsrfToken() };
  const response = await fetch(pageUrl, { method: "POST", headers });
  if (!navigator.share || !matchMedia("(pointer: coarse)").matches) return false;
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // The link is frozen at an earlier version, so the player must choose which to share.
  if (page.querySelector("[name=mode][value=keep]")) return false;
  return openShareSheet(await loadShareData(page));
}
