// Accept a list's file that is dropped or pasted anywhere on the page, and show progress while it
// is parsed. Every form also works without this script.
{
  const MAX_UPLOAD_BYTES = 32 * 2 ** 20;
  const MAX_UNCHANGED_PHOTO_BYTES = 2 ** 20;
  const MAX_PHOTO_SIDE_PX = 2400;
  const findListInput = () => document.querySelector("[data-list-file]");
  const hasFiles = (transfer) => transfer.types.includes("Files");

  function showFileNames(input) {
    const label = input.closest("label").querySelector("[data-file-name]");
    if (!label) return;
    label.dataset.fileName ||= label.textContent;
    label.textContent = [...input.files].map(({ name }) => name).join(", ") || label.dataset.fileName;
  }

  /** Resolves to `file` as a smaller JPEG if it is a large photo that this browser can decode. */
  async function shrinkPhoto(file) {
    const isLargePhoto = file.type.startsWith("image/") && file.size > MAX_UNCHANGED_PHOTO_BYTES;
    const bitmap = isLargePhoto && (await createImageBitmap(file).catch(() => null));
    if (!bitmap) return file;
    const scale = Math.min(1, MAX_PHOTO_SIDE_PX / Math.max(bitmap.width, bitmap.height));
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [bitmap.width * scale, bitmap.height * scale];
    const context = Object.assign(canvas.getContext("2d"), { fillStyle: "white" });
    context.fillRect(0, 0, canvas.width, canvas.height);
    context.imageSmoothingQuality = "high";
    context.drawImage(bitmap, 0, 0, canvas.width, canvas.height);
    bitmap.close();
    const blob = await new Promise((resolve) => canvas.toBlob(resolve, "image/jpeg", 0.8));
    return blob && blob.size < file.size ? new File([blob], file.name) : file;
  }

  function assignFiles(input, files) {
    const transfer = new DataTransfer();
    for (const file of files) transfer.items.add(file);
    input.files = transfer.files;
  }

  async function handleFiles(input) {
    showFileNames(input);
    if (!input.files.length || !("autoSubmit" in input.dataset)) return;
    showProgress(input.form);
    // A dozen photos from a phone would exceed the limit on one upload.
    const files = [...input.files];
    if (files.reduce((sum, { size }) => sum + size, 0) > MAX_UPLOAD_BYTES) {
      const smallerFiles = [];
      for (const file of files) smallerFiles.push(await shrinkPhoto(file));
      assignFiles(input, smallerFiles);
    }
    // Safari has `requestSubmit` only from version 16.
    if (input.form.requestSubmit) input.form.requestSubmit();
    else input.form.submit();
  }

  function setFiles(input, files) {
    assignFiles(input, input.multiple ? files : [files[0]]);
    input.closest("details")?.setAttribute("open", "");
    input.closest("label").scrollIntoView({ block: "nearest" });
    handleFiles(input);
  }

  function showProgress(form) {
    const hasFile = form.querySelector("[type=file]")?.files.length;
    if (hasFile) form.querySelector("[data-reading]")?.removeAttribute("hidden");
  }

  const markDropZone = (isOver) =>
    findListInput()?.closest("label").classList.toggle("dragging", isOver);

  addEventListener("change", ({ target }) => {
    if (target.matches("[data-list-file], [data-auto-submit]")) handleFiles(target);
  });
  addEventListener("submit", ({ target }) => showProgress(target));
  addEventListener("dragleave", () => markDropZone(false));
  addEventListener("dragover", (event) => {
    if (!findListInput() || !hasFiles(event.dataTransfer)) return;
    event.preventDefault();
    markDropZone(true);
  });
  addEventListener("drop", (event) => {
    if (!findListInput() || !event.dataTransfer.files.length) return;
    event.preventDefault();
    markDropZone(false);
    setFiles(findListInput(), event.dataTransfer.files);
  });
  addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // An office program copies a picture of the selection beside its text, which is more exact.
    const isRichText = types.includes("text/plain") && types.includes("text/html");
    if (!findListInput() || !files.length || isRichText) return;
    event.preventDefault();
    setFiles(findListInput(), files);
  });
  // After Back, the previously submitted file would otherwise be parsed instead of new text.
  addEventListener("pageshow", () => {
    for (const input of document.querySelectorAll("[data-list-file], [data-auto-submit]")) {
      input.value = "";
      showFileNames(input);
      input.form.querySelector("[data-reading]").hidden = true;
    }
  });
}
