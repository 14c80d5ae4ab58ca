// Colours for scores, and their key.

import { h } from "../app/dom.js";
import { isShare, score } from "../app/format.js";
import { textWidth } from "./parts.js";
import { extent, linear, ramp, usualExtent } from "./scales.js";

/** @import { Child } from "../app/dom.js" */
/** @typedef {{ goodness: (score: number) => number, key: (top: number) => Child }} Shading */

const [STEPS, STEP_WIDTH] = [24, 4];

/**
 * @param {string | undefined} metric
 * @param {boolean} isMaximized
 * @param {(number | null | undefined)[]} scores
 * @returns {Shading} `goodness` runs from 0 for the worst to 1 for the best
 */
export function shading(metric, isMaximized, scores) {
  const numbers = scores.filter((each) => typeof each === "number");
  const [low, high] = isShare(metric) || isMaximized ? extent(numbers) : usualExtent(numbers);
  const scale = linear([low, high], isMaximized ? [0, 1] : [1, 0]);
  /** @type {Shading["goodness"]} */
  const goodness = (value) => (value > high && !isMaximized ? 0 : scale(value));
  const least = score(metric, low);
  const most = (numbers.some((each) => each > high) ? "≥ " : "") + score(metric, high);
  const left = textWidth(least) + 11;
  /** @type {Shading["key"]} */
  const key = (top) =>
    numbers.length > 0 && [
      h("text", { x: 0, y: top + 8 }, least),
      Array.from({ length: STEPS }, (_, step) => {
        const style = { fill: ramp(scale(low + ((high - low) * step) / (STEPS - 1))) };
        return h("rect", {
          x: left + step * STEP_WIDTH,
          y: top,
          width: STEP_WIDTH + 0.5,
          height: 8,
          style,
        });
      }),
      h("text", { x: left + STEPS * STEP_WIDTH + 6, y: top + 8 }, most),
    ];
  return { goodness, key };
}
