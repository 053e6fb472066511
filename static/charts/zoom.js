// The one window of time that all charts show.

import { change, onChange, read } from "./address.js";

const section = document.getElementById("over-time");
const [first, last] = [Number(section?.dataset.start), Number(section?.dataset.end)];
const SHORTEST = 0.01;

function shown() {
  const start = Math.max(first, Number.parseFloat(read("start")) || first);
  const end = Math.min(last, Number.parseFloat(read("end")) || last);
  return start < end ? [start, end] : [first, last];
}

/** Show this window, slid back inside the run if it sticks out. */
export function zoomTo(start, end, others = {}) {
  const length = Math.min(Math.max(end - start, SHORTEST), last - first);
  const from = Math.min(Math.max(start, first), last - length);
  const digits = Math.max(0, Math.ceil(Math.log10(2000 / length)));
  const [low, high] = [from, from + length].map((time) => Number(time.toFixed(digits)));
  const whole = length >= (last - first) * 0.999;
  change({ start: whole ? "" : low, end: whole ? "" : high, ...others }, { step: true });
}

export const zoomOut = () => zoomTo(first, last, { first_node: "", end_node: "" });

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-zoom]");
  if (!button || button.ariaDisabled === "true") return;
  const { zoom, start, end } = button.dataset;
  if (zoom === "all") return zoomOut();
  const [from, to] = zoom === "span" ? [Number(start), Number(end)] : shown();
  const moves = { earlier: [-0.5, -0.5], later: [0.5, 0.5], in: [0.25, -0.25], out: [-0.5, 0.5], span: [-0.15, 0.15] };
  const [left, right] = moves[zoom].map((share) => share * (to - from || (last - first) / 10));
  zoomTo(from + left, to + right, zoom === "span" ? { first_node: "", end_node: "" } : {});
  if (zoom !== "span") return;
  const gantt = document.getElementById("gantt");
  if (gantt) gantt.scrollIntoView({ block: "nearest" });
  else document.querySelector("a[data-section=schedule]").click();
});

// Not `disabled`, which would drop the keyboard's focus from a button that has just been used.
function dimButtons() {
  const [start, end] = shown();
  const whole = start <= first && end >= last;
  const useless = { earlier: start <= first, later: end >= last, out: whole, all: whole && !read("end_node") };
  for (const button of section.querySelectorAll("[data-zoom]")) {
    button.ariaDisabled = String(useless[button.dataset.zoom] ?? false);
  }
}
if (section) onChange(dimButtons);
