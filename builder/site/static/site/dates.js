// Shows each <time data-local-date> in the device's time zone. The server knows only UTC.
{
  const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

  function showLocalDates() {
    for (const element of document.querySelectorAll("time[data-local-date]")) {
      const date = new Date(element.dateTime);
      element.textContent = `${date.getDate()} ${MONTHS[date.getMonth()]} ${date.getFullYear()}`;
    }
  }

  document.addEventListener("htmx:load", showLocalDates);
  showLocalDates();
}
