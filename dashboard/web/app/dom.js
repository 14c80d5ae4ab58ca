// Pages are described as plain objects, and the document is patched to match. Patching keeps focus,
// scrolling and half-made clicks across live updates. Text only ever becomes text nodes.

/** @typedef {{ tag: string, props: Record<string, unknown>, children: (Markup | string)[] }} Markup */
/** @typedef {Markup | string | false | null | undefined | Child[]} Child */

const SVG = "http://www.w3.org/2000/svg";
/** What a user changes in a control is a property, which its attribute no longer sets. */
const LIVE_PROPS = ["value", "checked"];

/** @type {WeakMap<Node, Markup>} */
const shown = new WeakMap();

/**
 * @param {string} selector a tag and its classes, as in `button.primary`
 * @param {Record<string, unknown>} [props] attributes, `on…` handlers, and `style` as an object
 * @param {...Child} children
 * @returns {Markup}
 */
export function h(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const className = [...classes, props.class].filter(Boolean).join(" ");
  return { tag, props: { ...props, class: className || undefined }, children: flatten(children) };
}

/**
 * A child that is left out keeps its place as empty text, so that its siblings keep their nodes.
 * @param {Child} child
 * @returns {(Markup | string)[]}
 */
function flatten(child) {
  return Array.isArray(child) ? child.flatMap(flatten) : [child || ""];
}

/**
 * @param {Element} parent
 * @param {Child} content
 */
export function patch(parent, content) {
  const children = flatten(content);
  const ids = new Set(children.map(idOf));
  children.forEach((child, place) => {
    const wanted = reuse(parent, place, child, ids) ?? create(parent, child);
    const node = parent.childNodes[place];
    if (node !== wanted) {
      // Moving a node would cost it the focus, so one that is still wanted is left where it is.
      if (node && !isAmong(node, ids)) node.replaceWith(wanted);
      else parent.insertBefore(wanted, node ?? null);
    }
    if (typeof child !== "string") update(/** @type {HTMLElement} */ (wanted), child);
    else if (wanted.nodeValue !== child) wanted.nodeValue = child;
  });
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
}

/** @type {(child: Markup | string | undefined) => unknown} */
const idOf = (child) => (typeof child === "string" ? undefined : child?.props.id);

/** @type {(node: Node, ids: Set<unknown>) => boolean} */
const isAmong = (node, ids) => Boolean(idOf(shown.get(node))) && ids.has(idOf(shown.get(node)));

/**
 * A child with an id keeps its node wherever it moves among its siblings, and any other by its place.
 * @param {Element} parent
 * @param {number} place
 * @param {Markup | string} child
 * @param {Set<unknown>} ids those of all the children
 * @returns {Node | undefined}
 */
function reuse(parent, place, child, ids) {
  const nodes = parent.childNodes;
  if (typeof child === "string") return nodes[place] instanceof Text ? nodes[place] : undefined;
  /** @type {(node: Node) => boolean} */
  const fits = (node) =>
    shown.get(node)?.tag === child.tag && idOf(shown.get(node)) === idOf(child);
  if (nodes[place] && fits(nodes[place])) return nodes[place];
  const own = idOf(child) ? [...nodes].slice(place).find(fits) : undefined;
  while (own && nodes[place] !== own && !isAmong(nodes[place], ids)) nodes[place].remove();
  return own;
}

/**
 * @param {Element} parent
 * @param {Markup | string} child
 * @returns {Node}
 */
function create(parent, child) {
  if (typeof child === "string") return new Text(child);
  const isSvg = child.tag === "svg" || parent.namespaceURI === SVG;
  return isSvg ? document.createElementNS(SVG, child.tag) : document.createElement(child.tag);
}

/**
 * @param {HTMLElement} element
 * @param {Markup} markup
 */
function update(element, markup) {
  const before = shown.get(element)?.props ?? {};
  shown.set(element, markup);
  patch(element, markup.children);
  for (const name of Object.keys({ ...before, ...markup.props })) {
    const value = markup.props[name];
    if (LIVE_PROPS.includes(name) || value === before[name]) continue;
    if (name.startsWith("on")) Object.assign(element, { [name]: value ?? null });
    else if (name === "style") {
      element.style.cssText = "";
      Object.assign(element.style, value);
    } else if (value === undefined || value === false) element.removeAttribute(name);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  const isBeingTyped = element.matches("input:focus:not([type=range], [type=checkbox])");
  for (const name of LIVE_PROPS) {
    if (name in markup.props && !isBeingTyped) Reflect.set(element, name, markup.props[name]);
  }
}

/**
 * @param {Event} event
 * @returns {string} the value of the control that it came from
 */
export function valueOf(event) {
  return /** @type {HTMLInputElement} */ (event.target).value;
}
