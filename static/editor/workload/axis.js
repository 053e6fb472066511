// The window of time that the timeline and the preview share.

import { $, announce, kept } from "./page.js";

const STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200]
  .concat([1, 2, 5, 10, 20, 50, 100, 200, 500, 1e3, 1e4, 1e5].map((days) => days * 86400));
const LONGEST_S = 1e10;
const memory = kept("window");

export const axis = { start: 0, end: 8 * 3600, known: false, width: 900, ...memory.get() };

// The charts' own margins, so that the axes line up.
const margins = () => (axis.width < 560 ? [78, 8] : [104, 20]);
export const perPixel = () => (axis.end - axis.start) / (axis.width - margins()[0] - margins()[1]);
export const xOf = (time) => margins()[0] + (time - axis.start) / perPixel();
export const timeAt = (x) => axis.start + (x - margins()[0]) * perPixel();
export const rounded = (least) => STEPS.find((step) => step >= least) ?? STEPS.at(-1);
/** What a drag snaps to, and an arrow key moves by. */
export const grain = () => rounded(6 * perPixel());

export function measure() {
  axis.width = Math.max(200, $("ruler").clientWidth);
}

export function show(start, end) {
  const span = Math.min(Math.max(end - start, 10), LONGEST_S);
  axis.start = Math.min(Math.max(0, start), LONGEST_S);
  axis.end = axis.start + span;
  axis.known = true;
  memory.set(axis);
  announce("axis:moved");
}

export const pan = (seconds) => show(axis.start + seconds, axis.end + seconds);

export function zoom(factor, at = axis.start ? (axis.start + axis.end) / 2 : 0) {
  show(at - (at - axis.start) * factor, at + (axis.end - at) * factor);
}

export function moment(seconds) {
  let rest = Math.round(seconds);
  const parts = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]].flatMap(([unit, size]) => {
    const count = Math.floor(rest / size);
    rest -= count * size;
    return count ? [`${count} ${unit}`] : [];
  });
  return parts.join(" ") || "0";
}

/** Round times, as many as leave room for their labels. */
export function ticks() {
  for (const step of STEPS.filter((each) => each / perPixel() >= 56)) {
    const first = Math.ceil(axis.start / step);
    const times = Array.from({ length: Math.floor(axis.end / step) - first + 1 }, (_, n) => (first + n) * step);
    if (times.every((time) => 6.5 * moment(time).length + 18 <= step / perPixel())) return times;
  }
  return [];
}
