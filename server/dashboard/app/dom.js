// Builds and updates the page. A string can only ever become a text node or an attribute's value here, never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: Event) => unknown)>} Attributes */

/**
 * An element. Functions are handlers, and names that start with `--` are CSS variables.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {...Child} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") Object.assign(element, { [name]: value });
    else if (name.startsWith("--")) element.style.setProperty(name, String(value));
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  element.append(...nodes(children));
  return element;
}

/**
 * Gives an element these children. Nodes that are already there are kept where they can be, so that focus, a selection
 * or a half-made click outlasts a live update. One with a `data-key` only ever stands for that one thing.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function show(parent, children) {
  const fresh = nodes(children);
  const keys = new Set(fresh.map(keyOf));
  for (const old of [...parent.childNodes]) if (keyOf(old) !== undefined && !keys.has(keyOf(old))) old.remove();
  for (const [index, node] of fresh.entries()) {
    const [there, key] = [parent.childNodes[index], keyOf(node)];
    const old = key === undefined ? there : [...parent.childNodes].slice(index).find((old) => keyOf(old) === key);
    const isAlike = old?.nodeName === node.nodeName && keyOf(old) === key;
    if (!isAlike && there && keyOf(there) === undefined) there.replaceWith(node);
    else if (!isAlike || old !== there) parent.insertBefore(isAlike ? old : node, there ?? null);
    if (isAlike && old !== node) imitate(old, node);
  }
  while (parent.childNodes.length > fresh.length) parent.lastChild?.remove();
}

/** @param {Node} node */
const keyOf = (node) => (node instanceof HTMLElement ? node.dataset.key : undefined);

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function imitate(old, fresh) {
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (value === null) old.removeAttribute(name);
    // The content security policy forbids writing this one as an attribute.
    else if (name === "style") old.style.cssText = value;
    else if (value !== old.getAttribute(name)) old.setAttribute(name, value);
  }
  old.onclick = fresh.onclick;
  show(old, [...fresh.childNodes]);
}

/** @param {Child[]} children */
function nodes(children) {
  return children.flatMap((child) => (child ? [typeof child === "string" ? new Text(child) : child] : []));
}
