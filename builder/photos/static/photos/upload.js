// Upload a photo as soon as it is selected, unless it exceeds the size limit.
const fileInput = document.getElementById("photo");

fileInput.addEventListener("change", () => {
  const [file] = fileInput.files;
  const isTooLarge = file?.size > Number(fileInput.dataset.maxBytes);
  document.getElementById("too-large").hidden = !isTooLarge;
  if (isTooLarge) fileInput.value = "";
  else if (file) document.getElementById("upload").click();
});
