// Ignore the second tap of a double tap, even if it lands on another button or page. This applies
// to buttons that post a form, and those in `data-once`; `data-repeats` opts out.
{
  const DOUBLE_TAP_MS = 450;
  const TAP_RADIUS_PX = 30;
  const BUSY_DURATION_MS = 15000;
  let isTouch = false;
  let visitId, lastSubmission;

  function isGuardedButton(button) {
    if (!button || button.closest("[data-repeats]")) return false;
    if (button.closest("[data-once]")) return true;
    return button.type === "submit" && button.form?.matches("[method=post]:not([data-change])");
  }

  // Stored in sessionStorage, if that is available, so that it survives navigation.
  const lastTapStore = {
    read() {
      try {
        return JSON.parse(sessionStorage.getItem("tap"));
      } catch {
        return this.tap;
      }
    },
    write(tap) {
      try {
        sessionStorage.setItem("tap", JSON.stringify(tap));
      } catch {
        this.tap = tap;
      }
    },
  };

  // A mouse reports its click count in `event.detail`. A touch screen may not.
  function isDoubleTap(event, firstTap) {
    if (!firstTap) return false;
    const isNear =
      Math.hypot(event.clientX - firstTap.x, event.clientY - firstTap.y) < TAP_RADIUS_PX;
    return isTouch ? isNear && Date.now() - firstTap.at < DOUBLE_TAP_MS : event.detail > 1;
  }

  addEventListener(
    "pointerdown",
    (event) => {
      isTouch = event.pointerType !== "mouse";
    },
    true,
  );

  addEventListener(
    "click",
    (event) => {
      if (!event.isTrusted || !event.detail) return; // a script or the keyboard
      if (isDoubleTap(event, lastTapStore.read())) {
        event.preventDefault();
        event.stopImmediatePropagation();
      } else {
        const tap = { x: event.clientX, y: event.clientY, at: Date.now() };
        lastTapStore.write(isGuardedButton(event.target.closest("button")) ? tap : null);
      }
    },
    true,
  );

  addEventListener("submit", ({ target: form, submitter, defaultPrevented }) => {
    if (defaultPrevented || !form.matches("[method=post]")) return;
    // The server treats identical fields as a duplicate request. A new `visitId` marks a deliberate
    // repeat: after Back, or after a different submission from the same page.
    const fields = [...new FormData(form)].filter(([name]) => name !== "visit");
    const submission = JSON.stringify([
      form.getAttribute("action"),
      submitter?.formAction,
      submitter?.value,
      fields,
    ]);
    if (submission !== lastSubmission) beginVisit();
    lastSubmission = submission;
    const field =
      form.querySelector("[name=visit]") ?? form.appendChild(document.createElement("input"));
    Object.assign(field, { type: "hidden", name: "visit", value: visitId });
    submitter?.classList.add("busy");
    setTimeout(() => submitter?.classList.remove("busy"), BUSY_DURATION_MS); // a download does not unload the page
  });

  // From a radio button or a checkbox, Chromium skips a disabled default button.
  addEventListener("keydown", (event) => {
    const isInField = event.target.matches("input:not([type=file]), select");
    if (event.key === "Enter" && isInField && event.target.form?.elements["no-default"])
      event.preventDefault();
  });

  function beginVisit() {
    visitId = Math.random().toString(36).slice(2);
    for (const button of document.querySelectorAll("button.busy")) button.classList.remove("busy");
  }
  addEventListener("pageshow", ({ persisted }) => persisted && beginVisit());
}
