// The job table, and the panel of the selected job.

import { EVERYWHERE, change, link, onChange, read } from "./address.js";
import { Loader } from "./loader.js";

const tableBox = document.getElementById("job-table");
const panelBox = document.getElementById("job-panel");
let opener;

const table = tableBox && new Loader(tableBox, (html) => {
  const focused = tableBox.contains(document.activeElement) && document.activeElement.id;
  tableBox.innerHTML = html;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  markSelected();
});

const panel = new Loader(panelBox, (html) => {
  panelBox.innerHTML = html;
  showPanel(Boolean(html));
  if (html && opener) panelBox.focus({ preventScroll: true });
  // On a narrow screen it lies under the chart or the table.
  if (html) panelBox.scrollIntoView({ block: "nearest" });
});

function showPanel(shown) {
  if (panelBox.hidden !== shown) return;
  panelBox.hidden = !shown;
  document.dispatchEvent(new Event("panel-toggled"));
}

export const select = (job) => change({ job });

/** The id of the job that the server finds at a point, or "". */
export async function jobAt(url) {
  let job = "";
  await new Loader(document.createElement("div"), (json) => ({ job } = JSON.parse(json))).load(url);
  return job;
}

function markSelected() {
  for (const button of tableBox?.querySelectorAll("[data-job]") ?? []) {
    button.closest("tr").classList.toggle("selected", button.dataset.job === read("job"));
  }
}

onChange(() => {
  if (!panelBox) return; // The charts of a measured log have no jobs.
  table?.load(link("table", ["q", "state", "sort", "page", ...EVERYWHERE]));
  markSelected();
  if (read("job")) {
    // Its room is taken first, so that the charts are drawn once.
    if (!panel.has(link("job", ["job", "zone"]))) showPanel(true);
    return panel.load(link("job", ["job", "zone"]));
  }
  panel.forget();
  showPanel(false);
  panelBox.ariaBusy = "false";
  opener?.focus({ preventScroll: true });
  opener = undefined;
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-job], [data-sort], [data-page]");
  if (!button) return;
  event.preventDefault();
  const { job, sort, page } = button.dataset;
  if (job === undefined) return change(sort ? { sort, page: "" } : { page });
  if (!panelBox.contains(button)) opener = button;
  select(job);
});

document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && panelBox?.hidden === false) select("");
});
