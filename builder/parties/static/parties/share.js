// The share page: open the device's share sheet, and save an option when it is tapped.
import { loadShareData, openShareSheet } from "./share_sheet.js";

const shareButton = document.getElementById("open-share-sheet");
const saveButton = document.querySelector("#share-options [name=save]");

// Arrow keys change a radio button only to move past it, so a keyboard user presses Save.
saveButton?.form.addEventListener("change", ({ target }) => {
  if (!target.matches(":focus-visible")) saveButton.click();
});

if (shareButton && navigator.share) {
  const shareData = loadShareData(document);
  shareButton.hidden = false;
  document.getElementById("copy").classList.remove("primary");
  shareButton.addEventListener("click", async () => openShareSheet(await shareData));
}
