// Scroll a page that is taller than the projector's screen automatically.
{
  const SCROLL_INTERVAL_MS = 12000;

  setInterval(() => {
    const isAtEnd = scrollY + innerHeight >= document.documentElement.scrollHeight - 4;
    const scrollableHeight = innerHeight - document.querySelector(".room-head").offsetHeight;
    scrollTo({ top: isAtEnd ? 0 : scrollY + scrollableHeight * 0.85 });
  }, SCROLL_INTERVAL_MS);
}
