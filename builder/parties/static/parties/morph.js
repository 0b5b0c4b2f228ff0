// Update the DOM in place to match new HTML. Replacing elements would lose a tap in progress, the
// focus, typed text and the state of <details>.

// `hasLocalValue(field)` returns whether the player's value is newer than the server's.
export function morphNode(oldNode, newNode, hasLocalValue) {
  if (oldNode.nodeType !== Node.ELEMENT_NODE) {
    if (oldNode.nodeValue !== newNode.nodeValue) oldNode.nodeValue = newNode.nodeValue;
    return;
  }
  if (oldNode.hasAttribute("data-own") && newNode.hasAttribute("data-own")) return;
  if (newNode.hasAttribute("data-unchanged")) return; // see fragments.js
  const isField = oldNode.matches("input:not([type=hidden]), textarea, select");
  const value = isField && (hasLocalValue(oldNode) ? oldNode : newNode).value;
  morphAttributes(oldNode, newNode);
  morphChildren(oldNode, newNode, hasLocalValue);
  if (isField && oldNode.value !== value) oldNode.value = value;
}

function morphAttributes(oldNode, newNode) {
  for (const name of oldNode.getAttributeNames()) {
    if (name !== "open" && !newNode.hasAttribute(name)) oldNode.removeAttribute(name);
  }
  for (const name of newNode.getAttributeNames()) {
    const value = newNode.getAttribute(name);
    if (name !== "open" && value !== oldNode.getAttribute(name)) oldNode.setAttribute(name, value);
  }
}

// Match children by id if they have one, and otherwise by position.
function morphChildren(oldNode, newNode, hasLocalValue) {
  const getId = (node) => node.getAttribute?.("id") ?? "";
  const newIds = new Set([...newNode.children].map(getId));
  const oldChildrenById = new Map();
  for (const child of [...oldNode.children].filter(getId)) {
    if (newIds.has(getId(child))) oldChildrenById.set(getId(child), child);
    else child.remove();
  }
  let cursor = oldNode.firstChild;
  for (const child of [...newNode.childNodes]) {
    // Drop whitespace left by a removed sibling, which would shift the positional matches.
    while (cursor?.nodeType === Node.TEXT_NODE && child.nodeType !== Node.TEXT_NODE) {
      const staleNode = cursor;
      cursor = cursor.nextSibling;
      staleNode.remove();
    }
    const positionalMatch = cursor?.nodeName === child.nodeName && !getId(cursor) ? cursor : null;
    const match = getId(child) ? oldChildrenById.get(getId(child)) : positionalMatch;
    if (match && match === cursor) cursor = cursor.nextSibling;
    else oldNode.insertBefore(match ?? child, cursor);
    if (match) morphNode(match, child, hasLocalValue);
  }
  while (cursor) {
    const staleNode = cursor;
    cursor = cursor.nextSibling;
    staleNode.remove();
  }
}
