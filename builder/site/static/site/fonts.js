// A browser decodes even an embedded font only once text needs it, which is after the first layout.
for (const face of document.fonts) {
  if (face.display !== "swap") face.load();
}
