// Skip the periodic refresh while a judge is typing, because it would close a phone's keyboard.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const isTyping = document.activeElement?.matches("#games input");
  if (isTyping && detail.requestConfig.verb === "get") detail.shouldSwap = false;
});
