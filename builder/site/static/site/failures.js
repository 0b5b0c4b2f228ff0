// Report every failed request in a notice, and leave the page unchanged.
{
  const NO_RESPONSE_MESSAGE = "The site did not answer. Check your connection.";
  const SLOW_MESSAGE = "Still waiting for the site to answer…";
  const LOGGED_OUT_MESSAGE = "You are logged out, so that was not done.";
  const TIMEOUT_MS = 8000;
  const CONNECTION_TTL_MS = 10000; // how long after a response the connection is assumed to work
  const MESSAGE_DURATION_MS = 6000;
  const notice = document.getElementById("request-notice");
  const [messageElement, actionButton, closeButton] = ["p", "[data-action]", "[data-close]"].map(
    (selector) => notice.querySelector(selector),
  );
  let failedElement = null; // the element whose request the notice is about
  let hideTimer;

  function showNotice(text, kind, label = "", onAction = null) {
    clearTimeout(hideTimer);
    notice.className = `request-notice notice ${kind}`;
    notice.hidden = false;
    messageElement.textContent = text;
    actionButton.textContent = label;
    actionButton.hidden = !onAction;
    actionButton.onclick = () => {
      notice.hidden = true;
      onAction();
    };
  }
  closeButton.addEventListener("click", () => {
    notice.hidden = true;
  });

  const extractText = (html, selector) =>
    new DOMParser().parseFromString(html, "text/html").querySelector(selector)?.textContent.trim();

  function reportFailure({ requestConfig: { elt, verb, path }, target },
    text,
    label = "Try again",
    onAction = null,
  ) {
    failedElement = elt;
    // Mark the old results, so that they are not mistaken for those of the new query.
    if (verb === "get" && !target.contains(elt)) target.classList.add("outdated");
    showNotice(text, "error", label, onAction ?? (() => htmx.ajax(verb, path, { source: elt })));
  }

  for (const type of ["htmx:sendError", "htmx:timeout"]) {
    document.addEventListener(type, ({ detail }) => reportFailure(detail, NO_RESPONSE_MESSAGE));
  }

  // Warn about a slow request without aborting it: bad Wi-Fi often hangs, but printing can be slow
  // too.
  document.addEventListener("htmx:beforeSend", ({ detail: { xhr } }) => {
    const slowTimer = setTimeout(() => showNotice(SLOW_MESSAGE, "warning"), TIMEOUT_MS);
    xhr.addEventListener("loadend", () => {
      clearTimeout(slowTimer);
      if (messageElement.textContent === SLOW_MESSAGE) notice.hidden = true;
    });
  });

  document.addEventListener("htmx:beforeSwap", ({ detail }) => {
    const { xhr, target } = detail;
    if (new URL(xhr.responseURL).pathname === notice.dataset.logIn) {
      detail.shouldSwap = false;
      const next = new URLSearchParams({ next: location.pathname + location.search });
      reportFailure(detail, LOGGED_OUT_MESSAGE, "Log in", () =>
        location.assign(`${notice.dataset.logIn}?${next}`),
      );
    } else if (detail.isError) {
      const cause =
        extractText(xhr.response, ".error-page .lead, .errorlist, [role=alert].error") ||
        NO_RESPONSE_MESSAGE;
      if (xhr.status === 429 || xhr.status >= 500) reportFailure(detail, cause);
      else reportFailure(detail, cause, "Reload", () => location.reload());
    } else {
      target.classList.remove("outdated");
      if (failedElement === detail.requestConfig.elt) notice.hidden = true;
      // The page's messages lie outside the part that is swapped in.
      const messages =
        xhr.response.includes('class="messages') && extractText(xhr.response, ".messages");
      if (!messages) return;
      showNotice(messages, "");
      hideTimer = setTimeout(() => {
        notice.hidden = true;
      }, MESSAGE_DURATION_MS);
    }
  });

  // Back can show a page without a request.
  let lastResponseTime =
    performance.getEntriesByType("navigation")[0]?.type === "back_forward" ? 0 : Date.now();

  // `navigator.onLine` is true on a Wi-Fi network that has no internet access.
  function needsConnectionCheck(button) {
    if (!navigator.onLine || button.matches("[data-check-connection]")) return true;
    const leavesPage =
      button.form.matches("[method=post]:not([hx-post])") && !button.matches("[hx-post]");
    return leavesPage && Date.now() - lastResponseTime > CONNECTION_TTL_MS;
  }

  function checkConnection() {
    const healthRequest = fetch(notice.dataset.health, { cache: "no-store" }).then(
      ({ status }) => {
        const isHealthy = status < 500 || status === 507; // a site with a full disk still reads lists
        if (isHealthy) lastResponseTime = Date.now(); // also after the timeout, so that "Try again" succeeds
        return isHealthy;
      },
      () => false,
    );
    return Promise.race([
      healthRequest,
      new Promise((resolve) => setTimeout(resolve, TIMEOUT_MS, false)),
    ]);
  }

  // Without a connection, submitting a plain form would replace the page with the browser's error
  // page. The check runs even when offline, because the server may be on this device.
  let isReachable = false;
  document.addEventListener(
    "click",
    async (event) => {
        const button = event.target.closest("button");
        const isPlainSubmit =
          button?.type === "submit" &&
          button.form?.matches(":not([method=dialog], [data-change], [data-own])");
        if (!isPlainSubmit || isReachable || !needsConnectionCheck(button)) return;
        event.preventDefault();
        event.stopPropagation();
        if (button.classList.contains("busy")) return;
        button.classList.add("busy");
        isReachable = await checkConnection();
        button.classList.remove("busy");
        // An update in place may have replaced the button meanwhile.
        const clickButton = () => (document.getElementById(button.id) ?? button).click();
        if (isReachable) clickButton();
        else showNotice(NO_RESPONSE_MESSAGE, "error", "Try again", clickButton);
        isReachable = false;
      },
      true,
  );

  // Scroll to the first error, which on a phone is often below the viewport.
  const findVisible = (selector) => [...document.querySelectorAll(selector)].find((node) => !node.closest("[hidden]"));
  const firstError = findVisible("main .errorlist") ?? findVisible("main [role=alert].error");
  if (firstError) {
    firstError.closest("details")?.setAttribute("open", "");
    findVisible("main [aria-invalid=true]")?.focus({ preventScroll: true });
    firstError.scrollIntoView({ block: "center" });
  }
}
