// Count down each round's clock from the server's time, because the device's clock may be wrong.
{
  const deadlines = new WeakMap();
  const padToTwoDigits = (number) => String(number).padStart(2, "0");

  function updateClocks() {
    for (const clock of document.querySelectorAll("[data-ends][data-now]")) {
      if (!deadlines.has(clock))
        deadlines.set(clock, Date.now() + (clock.dataset.ends - clock.dataset.now) * 1000);
      const remainingSeconds = Math.ceil((deadlines.get(clock) - Date.now()) / 1000);
      clock.textContent =
        remainingSeconds > 0
        ? `${Math.floor(remainingSeconds / 60)}:${padToTwoDigits(remainingSeconds % 60)}`
        : "Time is up";
    }
  }

  updateClocks();
  setInterval(updateClocks, 250);
  document.addEventListener("htmx:afterSwap", updateClocks);
}
