// Text for the clipboard.

import { h } from "../app/dom.js";
import { redraw } from "../app/screen.js";

/** @import { Child } from "../app/dom.js" */

/** @type {{ text: string, word: string } | undefined} */
let latest;

/** @type {(text: string) => Child} for the `pre` in the same card or command line */
export function copyButton(text) {
  /** @param {Event} event */
  const onclick = (event) => copy(text, /** @type {Element} */ (event.target));
  return h(
    "button",
    { "aria-live": "polite", onclick },
    latest?.text === text ? latest.word : "Copy",
  );
}

/** @type {(text: string | undefined) => Child} */
export const commandLine = (text) =>
  text && h("div.command", {}, h("pre", {}, text), copyButton(text));

/** @type {(text: string, button: Element) => Promise<void>} */
async function copy(text, button) {
  const own = (latest = { text, word: "Copied" });
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // Browsers keep the clipboard from pages that come over plain HTTP from another machine.
    getSelection()?.selectAllChildren(
      button.closest(".command, .card")?.querySelector("pre") ?? button,
    );
    own.word = "Selected";
  }
  redraw();
  setTimeout(() => {
    if (latest === own) latest = undefined;
    redraw();
  }, 1500);
}
