/** Make an element's children match new ones, keeping the nodes that stay: their focus, scroll and folding. */
export function morph(parent, wanted) {
  const keyed = new Map([...parent.children].filter((child) => child.id).map((child) => [child.id, child]));
  const staying = new Set([...wanted.children].map((child) => child.id));
  for (const [id, child] of keyed) if (!staying.has(id)) child.remove();

  let next = parent.firstChild;
  for (const node of [...wanted.childNodes]) {
    const match = node.id ? keyed.get(node.id) : next?.id ? null : next;
    if (match?.nodeName !== node.nodeName) {
      parent.insertBefore(node, next);
      continue;
    }
    // What lies between is dropped, since moving the match would take its focus.
    while (next && next !== match && !next.id) next = removed(next);
    if (match === next) next = next.nextSibling;
    else parent.insertBefore(match, next);
    if (!match.isEqualNode(node)) update(match, node);
  }
  while (next) next = removed(next);
}

/** Gives the node that followed it. */
function removed(node) {
  const following = node.nextSibling;
  node.remove();
  return following;
}

function update(node, wanted) {
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.nodeValue = wanted.nodeValue);
  // What was fetched into an element stays while its data-keep is the same, or for good if that says "always".
  if ("keep" in node.dataset && [wanted.dataset.keep, "always"].includes(node.dataset.keep)) return;
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  morph(node, wanted);
}
