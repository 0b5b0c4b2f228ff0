// Keep the URL in sync with a form that updates the page in place, for Back, reload and sharing.
{
  const HTMX_FORM_SELECTOR = "form[hx-get]";

  // Runs before the response, which may be late or never arrive.
  function updateUrl(form) {
    const fields = new FormData(form);
    fields.delete("csrfmiddlewaretoken");
    const queryFields = [...fields].filter(([, value]) => value || "keepBlanks" in form.dataset);
    const url = new URL(form.getAttribute("hx-get"), location.href);
    url.search = new URLSearchParams(queryFields);
    history.replaceState(history.state, "", url);
    // Otherwise Back would restore old field values over the results of other values.
    form.setAttribute("autocomplete", "off");
  }

  // A response can change the form's own fields.
  for (const type of ["htmx:beforeRequest", "htmx:afterRequest"]) {
    document.addEventListener(
      type,
      ({ detail }) => detail.elt.matches(HTMX_FORM_SELECTOR) && updateUrl(detail.elt),
    );
  }
  document.addEventListener(
    "change",
    ({ target }) => target.form?.matches(HTMX_FORM_SELECTOR) && updateUrl(target.form),
  );
}
