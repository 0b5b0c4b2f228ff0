// Bind a view model to markup. Each data- attribute in `SETTERS` names the key that it displays.
const renderedCards = new WeakMap();

const SETTERS = {
  text(node, value) {
    const text = String(value ?? "");
    if (node.textContent !== text) node.textContent = text;
  },
  show: (node, value) => {
    node.hidden = !value;
  },
  // Not `disabled`, which would drop the keyboard's focus.
  off: (node, value) => node.setAttribute("aria-disabled", Boolean(value)),
  pressed: (node, value) => node.setAttribute("aria-pressed", Boolean(value)),
  label: (node, value) => node.setAttribute("aria-label", value),
  title: (node, value) => {
    node.title = value ?? "";
  },
  link: (node, url) => node.setAttribute("href", url ?? ""),
  mood: (node, value) => node.setAttribute("data-is", value),
  image(node, source) {
    if (source && node.getAttribute("src") !== source) node.src = source;
  },
  // The only unescaped value: the HTML of a card or a map, as the server rendered it.
  card(node, html) {
    if (renderedCards.get(node) !== html) node.innerHTML = html;
    renderedCards.set(node, html);
  },
  // Rows are matched by `key` and reused, so that no element is replaced during a tap.
  list(node, rows) {
    const keys = new Set(rows.map((row) => String(row.key)));
    for (const child of [...node.children])
      if (!keys.has(child.dataset.key)) child.remove();
    rows.forEach((row, index) => {
      const key = String(row.key);
      const child = [...node.children].find((row) => row.dataset.key === key) ?? createRow(node, key);
      if (node.children[index] !== child) node.insertBefore(child, node.children[index] ?? null);
      bindValues(child, row);
    });
  },
};

function createRow(list, key) {
  const { content } = document.getElementById(`row-${list.dataset.row}`);
  const row = document.importNode(content.firstElementChild, true);
  row.dataset.key = key;
  return row;
}

export function bindValues(node, values) {
  for (const [name, setValue] of Object.entries(SETTERS)) {
    if (name in node.dataset) setValue(node, values[node.dataset[name]]);
  }
  if ("list" in node.dataset || "card" in node.dataset) return;
  for (const child of node.children)
    if (!child.matches("dialog, [data-apart]")) bindValues(child, values);
}

/** The values that templates/play/_stepper.html takes. */
export function buildStepperValues(
  name,
  value, { isVisible = true, suffix = "", isAtMin = value <= 0, isAtMax = false } = {},
) {
  return {
    [name]: value,
    [`${name}Visible`]: isVisible,
    [`${name}Suffix`]: suffix,
    [`${name}AtMin`]: isAtMin,
    [`${name}AtMax`]: isAtMax,
  };
}
