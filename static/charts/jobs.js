// The job table, and the panel of the selected job.

import { change, link, onChange, read } from "./address.js";
import { Loader } from "./loader.js";

const tableBox = document.getElementById("job-table");
const panelBox = document.getElementById("job-panel");
let opener;

const table = new Loader(tableBox, (html) => {
  const focused = tableBox.contains(document.activeElement) && document.activeElement.id;
  tableBox.innerHTML = html;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  markSelected();
});

const panel = new Loader(panelBox, (html) => {
  panelBox.innerHTML = html;
  panelBox.hidden = !html;
  if (html && opener) panelBox.focus();
});

const finder = new Loader(document.createElement("div"), (json) => select(JSON.parse(json).job));

export const select = (job) => change({ job });

export function selectAt(url) {
  finder.forget();
  finder.load(url);
}

function markSelected() {
  for (const button of tableBox.querySelectorAll("[data-job]")) {
    button.closest("tr").classList.toggle("selected", button.dataset.job === read("job"));
  }
}

onChange(() => {
  if (!tableBox) return; // The charts of a measured log have no jobs.
  table.load(link("table", ["q", "state", "sort", "page"]));
  markSelected();
  if (read("job")) return panel.load(link("job", ["job"]));
  panel.forget();
  panelBox.hidden = true;
  panelBox.ariaBusy = "false";
  opener?.focus({ preventScroll: true });
  opener = undefined;
});

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-job], [data-sort], [data-page]");
  if (!button) return;
  event.preventDefault();
  const { job, sort, page, show } = button.dataset;
  if (job === undefined) return change(sort ? { sort, page: "" } : { page });
  if (tableBox.contains(button)) opener = button;
  if (show) document.getElementById(show).scrollIntoView();
  select(job);
});

document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && panelBox?.hidden === false) select("");
});
