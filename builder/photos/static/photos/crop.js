// Preview the crop. The sliders hold its values; dragging and pinching only set the sliders.
const form = document.getElementById("crop");
const frame = document.getElementById("frame");
const image = frame.querySelector("img");
const { zoom, across, down } = form.elements;
const pointers = new Map();
// Unrounded slider values. A slider rounds to its step, which would discard a slow drag.
let exactValues;

// Return the image's width and height in multiples of the frame. photos/models.py crops the same
// square.
function getImageSize() {
  const { naturalWidth: width, naturalHeight: height } = image;
  const scale = zoom.value / zoom.min / Math.min(width, height);
  return [width * scale, height * scale];
}

function renderCrop() {
  const [width, height] = getImageSize();
  Object.assign(image.style, {
    width: `${width * 100}%`,
    height: `${height * 100}%`,
    left: `${(((1 - width) * across.value) / across.max) * 100}%`,
    top: `${(((1 - height) * down.value) / down.max) * 100}%`,
  });
}

function setSliderValue(slider, value) {
  exactValues.set(slider, Math.max(slider.min, Math.min(slider.max, value)));
  slider.value = exactValues.get(slider);
}

function panSlider(slider, pixels, sizeInFrames) {
  const overflowPixels = (sizeInFrames - 1) * frame.clientWidth;
  if (overflowPixels > 0)
    setSliderValue(slider, exactValues.get(slider) - (pixels / overflowPixels) * slider.max);
}

const getDistance = (from, to) => Math.hypot(from.clientX - to.clientX, from.clientY - to.clientY);

function onPointerMove(event) {
  const previousPointer = pointers.get(event.pointerId);
  if (!previousPointer) return;
  const otherPointer = [...pointers.values()].find((pointer) => pointer !== previousPointer);
  if (otherPointer)
    setSliderValue(
      zoom,
      (exactValues.get(zoom) * getDistance(event, otherPointer)) /
      (getDistance(previousPointer, otherPointer) || 1),
    );
  const [width, height] = getImageSize();
  panSlider(across, (event.clientX - previousPointer.clientX) / pointers.size, width);
  panSlider(down, (event.clientY - previousPointer.clientY) / pointers.size, height);
  pointers.set(event.pointerId, event);
  renderCrop();
}

function startCropper() {
  frame.addEventListener("pointerdown", (event) => {
    exactValues = new Map([zoom, across, down].map((slider) => [slider, Number(slider.value)]));
    pointers.set(event.pointerId, event);
    frame.setPointerCapture(event.pointerId);
  });
  frame.addEventListener("pointermove", onPointerMove);
  for (const type of ["pointerup", "pointercancel"]) {
    frame.addEventListener(type, ({ pointerId }) => pointers.delete(pointerId));
  }
  form.addEventListener("input", renderCrop);
  renderCrop();
  document.getElementById("saved-crop").hidden = true;
  document.getElementById("cropper").hidden = false;
}

// The saved crop is displayed until the image has loaded.
if (!document.documentElement.matches(".old-browser")) {
  if (image.complete && image.naturalWidth) startCropper();
  else image.addEventListener("load", startCropper, { once: true });
}
