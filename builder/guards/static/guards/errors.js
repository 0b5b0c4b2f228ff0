// Resubmit a rate-limited form after a delay. A Refresh header can only repeat a GET.
const form = document.querySelector("[data-resend]");
if (form) {
  const timer = setTimeout(() => form.requestSubmit(), form.dataset.resend * 1000);
  form.addEventListener("submit", () => clearTimeout(timer));
}

const backButton = document.querySelector("[data-back]");
if (backButton && history.length > 1) {
  backButton.hidden = false;
  backButton.addEventListener("click", () => history.back());
}
