// Draws the figures that the server builds, and turns drags and clicks into changes of the address.

import { EVERYWHERE, change, link, onChange } from "./address.js";
import { jobAt, select } from "./jobs.js";
import { Loader } from "./loader.js";
import { zoomOut, zoomTo } from "./zoom.js";

const dark = matchMedia("(prefers-color-scheme: dark)");
const touch = matchMedia("(pointer: coarse)");
const period = document.getElementById("period");
const DOUBLE_CLICK_MS = 300; // Plotly's own, from one press to the next.

class Chart {
  constructor(element) {
    this.element = element;
    this.name = element.dataset.figure;
    this.loader = new Loader(element, (json) => this.draw(JSON.parse(json)));
    element.addEventListener("pointerdown", ({ timeStamp }) => (this.pressedAt = timeStamp), { capture: true });
  }

  get width() {
    return Math.min(4000, Math.max(200, this.element.clientWidth));
  }

  url(path = `figures/${this.name}`, others = {}) {
    const uses = [...this.element.dataset.uses.split(" "), ...EVERYWHERE];
    const short = this.element.classList.contains("short") && { short: true };
    return link(path, uses, { width: this.width, dark: dark.matches, ...short, ...others });
  }

  /** How far from the screen, in pixels. */
  get distance() {
    const { top, bottom } = this.element.getBoundingClientRect();
    return Math.max(0, top - innerHeight, -bottom);
  }

  async draw(figure) {
    const [{ draw }, { layout }] = [await import("./library.js"), figure];
    const isNew = !this.element.on;
    // A finger has to scroll the page; the time bar's buttons zoom.
    await draw(this.element, figure, { width: this.width, dragmode: touch.matches ? false : "zoom" });
    if (period && layout.meta?.period) period.textContent = layout.meta.period;
    if (this.name === "gantt") document.getElementById("image-hint").hidden = layout.meta.drawn !== "image";
    if (!isNew) return;
    this.element.on("plotly_relayout", (moved) => this.dragged(moved));
    this.element.on("plotly_click", (click) => this.clicked(click));
    this.element.on("plotly_doubleclick", () => this.doubleClicked());
  }

  dragged(moved) {
    const along = (axis) => Object.keys(moved).some((key) => key.startsWith(`${axis}.range`));
    if (!along("xaxis") && !along("yaxis")) return;
    const { xaxis, yaxis } = this.element.layout;
    const nodes = { first_node: Math.max(0, Math.floor(yaxis.range[1])), end_node: Math.ceil(yaxis.range[0]) };
    // The drag moved this chart, so it needs drawing again even if the window comes out as before.
    this.loader.forget();
    zoomTo(...xaxis.range, along("yaxis") ? nodes : {});
  }

  /** A click counts only once it is clear that it is no part of a double click. */
  async clicked({ points: [point], xvals, yvals }) {
    const pressedAt = this.pressedAt;
    const found = !point && jobAt(this.url("job-at", { x: xvals[0], y: yvals[0] }));
    await new Promise((resume) => setTimeout(resume, pressedAt + DOUBLE_CLICK_MS - performance.now()));
    const job = await found;
    if (pressedAt !== this.pressedAt || pressedAt === this.doubledAt) return;
    if (!point) select(job);
    else if (this.name.startsWith("group_")) openGroup(point.customdata);
    else if (this.name === "gpu_map") change(this.element.layout.meta.gpus[Math.floor(point.y)]);
    else if (point.data.type !== "heatmap" && point.customdata) select(point.customdata);
  }

  doubleClicked() {
    this.doubledAt = this.pressedAt;
    if (!this.element.classList.contains("whole-run")) zoomOut();
  }
}

/** Its jobs. The table may have left the group out, so the link of any other is turned to it. */
function openGroup(value) {
  const url = new URL(document.querySelector("a[data-group]").href);
  const key = url.searchParams.get("by");
  const others = url.searchParams.getAll("only").filter((pair) => !pair.startsWith(`${key}:`));
  url.searchParams.delete("only");
  for (const pair of [...others, `${key}:${value}`]) url.searchParams.append("only", pair);
  location.assign(url);
}

const charts = [...document.querySelectorAll("[data-figure]")].map((element) => new Chart(element));
let round = 0;

/** Those on the screen at once, then the rest in turn, so that they never hold up the next zoom. */
async function refresh() {
  const mine = ++round;
  const stale = () => charts.filter((chart) => !chart.loader.has(chart.url())).sort((a, b) => a.distance - b.distance);
  const load = (chart) => chart.loader.load(chart.url());
  for (const chart of charts) chart.loader.expect(chart.url());
  const reach = mine === 1 ? innerHeight : 0; // At first the server has time for more, while the library loads.
  await Promise.all(stale().filter((chart) => chart.distance <= reach).map(load));
  while (mine === round && stale().length) await load(stale()[0]);
}

let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(refresh, 150);
});
document.addEventListener("panel-toggled", refresh); // The job panel takes its room from the charts.
dark.addEventListener("change", refresh);
onChange(refresh);
