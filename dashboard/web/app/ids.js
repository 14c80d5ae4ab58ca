// Lists of runs in a URL, as in `1-12,15`.

/** @type {(ids: string[]) => string} */
export function joinIds(ids) {
  const numbers = [...new Set(ids.map(Number))].sort((a, b) => a - b);
  /** @type {number[][]} */
  const spans = [];
  for (const number of numbers) {
    const last = spans.at(-1);
    if (last?.at(-1) === number - 1) last.push(number);
    else spans.push([number]);
  }
  return spans.map((span) => (span.length > 2 ? `${span[0]}-${span.at(-1)}` : span)).join();
}

/** @type {(text: string | undefined, known: string[]) => string[]} a range passes over deleted runs */
export function splitIds(text, known) {
  const ids = (text ?? "").split(",").flatMap((part) => {
    const [, first, last] = part.match(/^(\d+)-(\d+)$/) ?? [];
    return first ? known.filter((id) => Number(id) >= +first && Number(id) <= +last) : part || [];
  });
  return [...new Set(ids)];
}
