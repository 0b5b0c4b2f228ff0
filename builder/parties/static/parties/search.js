// Search, filter and sort the list of recruits. The server decides what a search finds.
const DEFAULT_SORT = "cost"; // the order of the rows in a response
const SEARCH_TIMEOUT_MS = 3000;
const getById = (id) => document.getElementById(id);
const form = getById("search");
let foundRowIds = null; // null while the search box is empty
let searchPromise = Promise.resolve();
let searchController;

export function startSearch() {
  const { q, sort, all_stats: allStats } = form.elements;
  q.addEventListener("input", startRequest);
  form.addEventListener("change", ({ target }) => {
    if (target === sort) reorderRows(getById("bench"));
    else if (target === allStats) document.body.classList.toggle("all-stats", allStats.checked);
    else if (target !== q) filterRecruits();
  });
  getById("stat-headings").addEventListener("click", ({ target }) => {
    const heading = target.closest("[data-sort]");
    if (!heading) return;
    sort.value = heading.dataset.sort;
    reorderRows(getById("bench"));
  });
  // A reload may have restored the fields.
  document.body.classList.toggle("all-stats", allStats.checked);
  sortRecruits(getById("bench"));
  startRequest();
}

// Resolves once the list shows the result for the text in the search box.
export function waitForSearch() {
  return searchPromise;
}

function startRequest() {
  searchController?.abort();
  const controller = (searchController = new AbortController());
  searchPromise = findRowIds(form.elements.q.value.trim(), controller).then((rowIds) => {
    if (controller !== searchController) return searchPromise;
    foundRowIds = rowIds;
    filterRecruits();
  });
}

async function findRowIds(text, controller) {
  if (!text) return null;
  const timer = setTimeout(() => controller.abort(), SEARCH_TIMEOUT_MS);
  try {
    const url = `${form.dataset.searchUrl}&${new URLSearchParams({ q: text })}`;
    const { ids } = await (await fetch(url, { signal: controller.signal })).json();
    return new Set(ids.map((id) => `r-${id}`));
  } catch {
    // With no connection, the rows' own text can still be searched.
    const hasText = (row) => row.textContent.toLowerCase().includes(text.toLowerCase());
    return new Set(listRows().filter(hasText).map(({ id }) => id));
  } finally {
    clearTimeout(timer);
  }
}

export function listRows() {
  return [...getById("recruit").querySelectorAll(".profile-row")];
}

// A response is sorted before it is rendered, so that no row moves during a tap.
export function sortRecruits(editor) {
  if (form.elements.sort.value !== DEFAULT_SORT) reorderRows(editor);
}

function reorderRows(editor) {
  const { selectedIndex, value } = form.elements.sort;
  const getSortRank = (row) => {
    const places = row.dataset.places ?? getById(row.id).dataset.places; // a placeholder has none
    return Number(places.split(" ")[selectedIndex]);
  };
  for (const list of editor.querySelectorAll("#recruit .offer-group ul")) {
    list.replaceChildren(...[...list.children].sort((a, b) => getSortRank(a) - getSortRank(b)));
  }
  for (const heading of getById("stat-headings").querySelectorAll("[data-sort]")) {
    heading.classList.toggle("sorted", heading.dataset.sort === value);
  }
}

export function filterRecruits() {
  const tags = [...form.querySelectorAll("[name=tag]:checked")].map(({ value }) => value);
  for (const row of listRows()) {
    const hasTags = tags.every((tag) => row.dataset.tags.split(" ").includes(tag));
    row.toggleAttribute("hidden", !hasTags || foundRowIds?.has(row.id) === false);
  }
  const groups = [...getById("recruit").querySelectorAll(".offer-group")];
  for (const group of groups) {
    group.toggleAttribute("hidden", !group.querySelector("li:not([hidden])"));
    if (foundRowIds && !group.open) group.open = group.openedBySearch = true;
    else if (!foundRowIds && group.openedBySearch) group.open = group.openedBySearch = false;
  }
  getById("no-match").toggleAttribute("hidden", groups.some((group) => !group.hidden));
  getById("no-match-owned").toggleAttribute("hidden", !tags.includes("owned"));
}
