// Parse only what a response changes. The server marks fragments, such as rows
// (presenters/fragments.py), and one that is the same as last time becomes an empty placeholder,
// which morph.js skips.
const FRAGMENT_START = "<!--(-->";
const FRAGMENT_END = "<!--)-->";
const OPENING_TAG = /^<(\w+)\s+id="([^"]*)"/;

export class FragmentCache {
  htmlById = new Map();

  // Return the root element of `html`, with placeholders.
  parseChanges(html) {
    const previousHtmlById = this.htmlById;
    this.htmlById = new Map();
    const [head, ...parts] = html.split(FRAGMENT_START);
    const reducedParts = parts.map((part) => {
      const [fragment, tail] = part.split(FRAGMENT_END);
      const [openingTag, tagName, id] = OPENING_TAG.exec(fragment);
      this.htmlById.set(id, fragment);
      if (previousHtmlById.get(id) !== fragment) return fragment + tail;
      return `${openingTag} data-unchanged="${encodeURIComponent(id)}"></${tagName}>${tail}`;
    });
    return parseElement(head + reducedParts.join(""));
  }

  // A placeholder reaches the page if its fragment has moved to another parent.
  expandPlaceholders(root) {
    for (const placeholder of root.querySelectorAll("[data-unchanged]")) {
      const id = decodeURIComponent(placeholder.dataset.unchanged);
      placeholder.replaceWith(parseElement(this.htmlById.get(id)));
    }
  }
}

function parseElement(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content.firstElementChild;
}
