// Who gets a key: the focused control, or the page.

/** @type {(event: KeyboardEvent) => boolean} tells whether it has used the key */
let handler = () => false;
/** Whether the focus came by Tab. A control that was clicked has no further use for keys. */
let isTabbed = false;
let hasTakenSpace = false;

/** @param {typeof handler} onKey */
export function handleKeys(onKey) {
  handler = onKey;
}

export function watchKeys() {
  addEventListener("pointerdown", () => (isTabbed = false), true);
  addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const isField = target.matches("input:not([type=range], [type=checkbox])");
    isTabbed ||= event.key === "Tab";
    // Enter ends the typing. A form's field needs it for submitting.
    if (isField && ["Enter", "Escape"].includes(event.key) && !target.closest("form"))
      target.blur();
    const own =
      event.key === " " ? "button, summary, select, [type=checkbox]" : "select, pre, .scroller";
    const isTyping = isField && !(event.key === " " && target.matches("[type=number]"));
    const isTaken = isTyping || (isTabbed && target.matches(own));
    if (isTaken || event.altKey || event.ctrlKey || event.metaKey || !handler(event)) return;
    event.preventDefault();
    hasTakenSpace = event.key === " ";
    // Firefox moves a menu's choice whatever the page says.
    if (target.matches("select")) target.blur();
  });
  // A button is pressed as Space comes up.
  addEventListener("keyup", (event) => {
    if (hasTakenSpace && event.key === " ") event.preventDefault();
    hasTakenSpace = false;
  });
}
