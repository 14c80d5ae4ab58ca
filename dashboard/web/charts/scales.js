// From numbers to pixels, ticks and colours.

/** @typedef {[number, number]} Range */

/** Okabe and Ito's colours, which colour-blind readers tell apart. Dashes mark further rounds. */
const SERIES = [
  "light-dark(#0072b2, #3d9be0)",
  "#e69f00",
  "#009e73",
  "#cc79a7",
  "#d55e00",
  "light-dark(#56b4e9, #b5e0fa)",
  "light-dark(#000000, #f0e442)",
];
/** Five stops of viridis. */
const RAMP = [
  [68, 1, 84],
  [59, 82, 139],
  [33, 145, 140],
  [94, 201, 98],
  [253, 231, 37],
];

/** @type {(from: Range, to: Range) => (number: number) => number} */
export function linear([low, high], [start, end]) {
  return (number) => start + (high === low ? 0.5 : (number - low) / (high - low)) * (end - start);
}

/** @type {(from: Range, to: Range) => (number: number) => number} */
export function logarithmic([low, high], to) {
  const place = linear([Math.log10(low), Math.log10(high)], to);
  return (number) => place(Math.log10(number));
}

/** @type {(range: Range, count: number) => number[]} at most about `count`, for a range above 0 */
export function logTicks([low, high], count) {
  const [first, last] = [Math.floor(Math.log10(low)), Math.ceil(Math.log10(high))];
  const decades = Math.log10(high / low);
  if (decades < 0.7) return ticks([low, high], count);
  const stride = Math.ceil(decades / Math.max(count, 1));
  const powers = Array.from({ length: last - first + 1 }, (_, place) => first + place);
  return powers
    .filter((power) => power % stride === 0)
    .flatMap((power) =>
      (decades * 2.5 <= count ? [1, 2, 5] : [1]).map((it) => Number(`${it}e${power}`)),
    )
    .filter((tick) => tick >= low && tick <= high);
}

/**
 * The range that colours span. It leaves out what lies far above the median, or one diverged
 * device would give all the others the same colour.
 * @type {(numbers: number[]) => Range}
 */
export function usualExtent(numbers) {
  /** @type {(all: number[]) => number} */
  const median = (all) => all.toSorted((a, b) => a - b)[Math.floor((all.length - 1) / 2)];
  const middle = median(numbers);
  const spread = median(numbers.map((number) => Math.abs(number - middle)));
  return extent(
    numbers.filter((number) => number - middle <= Math.max(8 * spread, 3 * Math.abs(middle))),
  );
}

/** @type {(numbers: (number | null)[]) => Range} */
export function extent(numbers) {
  const known = numbers.filter((number) => number !== null);
  if (!known.length) return [0, 1];
  return [known.reduce((a, b) => Math.min(a, b)), known.reduce((a, b) => Math.max(a, b))];
}

/** @type {(range: Range, count: number) => number} 1, 2 or 5 times a power of ten */
function tickStep([low, high], count) {
  const rough = (high - low || Math.abs(high) || 1) / Math.max(count, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power * 1.3 >= rough) ?? 10);
}

/** @type {(range: Range, count: number) => number[]} about `count` round numbers in the range */
export function ticks(range, count) {
  const step = tickStep(range, count);
  const [first, last] = [Math.ceil(range[0] / step - 1e-9), Math.floor(range[1] / step + 1e-9)];
  const length = Math.min(last - first + 1, 50);
  return Array.from({ length }, (_, place) => Number(((first + place) * step).toPrecision(12)));
}

/** @type {(range: Range, count: number) => Range} widened to end on ticks */
export function rounded(range, count) {
  const step = tickStep(range, count);
  const [low, high] = [Math.floor(range[0] / step), Math.ceil(range[1] / step)];
  return [low * step, Math.max(high, low + 1) * step];
}

/**
 * @param {Range[]} points in order of x
 * @param {number} x
 * @returns {number | null} y on the line through them; null beyond its ends
 */
export function interpolate(points, x) {
  const after = points.findIndex((point) => point[0] > x);
  const [left, right] = [after < 0 ? points.at(-1) : points[after - 1], points[after]];
  if (left?.[0] === x) return left[1];
  return left && right ? linear([left[0], right[0]], [left[1], right[1]])(x) : null;
}

/** @type {(place: number) => { colour: string, dash?: string }} no two places share one */
export function seriesStyle(place) {
  const round = Math.floor(place / SERIES.length);
  const dash =
    [undefined, "7 4", "2 4"][round] ?? (round ? `9 3${" 2 3".repeat(round - 2)}` : undefined);
  return { colour: SERIES[place % SERIES.length], dash };
}

/** @type {(share: number) => string} for text on that colour of the ramp */
export const inkOn = (share) => (share > 0.6 ? "#10151f" : "#fff");

/** @type {(share: number) => string} dark for 0, bright for 1 */
export function ramp(share) {
  const place = Math.min(Math.max(share, 0), 1) * (RAMP.length - 1);
  const [low, high] = [RAMP[Math.floor(place)], RAMP[Math.ceil(place)]];
  return `rgb(${low.map((part, at) => Math.round(part + (high[at] - part) * (place % 1)))})`;
}
