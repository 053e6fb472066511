// The table's page of rows: fetching, sorting, filtering and the cursor.

import { ask, fieldError, onChange } from "../draft.js";
import { selected } from "./jobs.js";
import { $, counted, element, latest, on } from "./page.js";

const heads = [...document.querySelectorAll("#sheet th")];
export const columns = heads.map((head) => head.dataset.column);
export const body = document.querySelector("#sheet tbody");
export const query = { filter: "", sort: "", page: 0 };
export const cursor = { row: 0, column: 0 };
export let rows = [];

export const cellAt = ({ row, column } = cursor) => body.rows[row]?.cells[column];

export function showCursor() {
  cursor.row = Math.max(0, Math.min(cursor.row, rows.length - 1));
  cursor.column = Math.max(0, Math.min(cursor.column, columns.length - 1));
  body.querySelector("[tabindex='0']")?.setAttribute("tabindex", -1);
  cellAt()?.setAttribute("tabindex", 0);
}

function markSelection() {
  for (const [index, [id]] of rows.entries()) body.rows[index].ariaSelected = selected.has(id);
}

/** In place, so that the focus and a cell that is being typed in stay. */
function fill() {
  while (body.rows.length > rows.length) body.deleteRow(-1);
  while (body.rows.length < rows.length) {
    body.append(element("tr", "", ...columns.map((name) => Object.assign(element("td", name), { tabIndex: -1 }))));
  }
  for (const [row, texts] of rows.entries()) {
    for (const [column, text] of texts.entries()) {
      const cell = cellAt({ row, column });
      if (!cell.firstElementChild) cell.textContent = text;
    }
  }
  showCursor();
  markSelection();
}

export const refresh = latest($("sheet"), async (stale) => {
  if ($("table").hidden) return;
  const { error, total, found, page, first, ...answer } = await ask("workload/table", query);
  if (stale()) return;
  fieldError($("filter"), error);
  if (error) return;
  ({ rows } = answer);
  query.page = page;
  fill();
  const [from, to] = [first + 1, first + rows.length].map((count) => count.toLocaleString("en"));
  $("table-count").textContent = found ? `${from} to ${to} of ${counted(found)}${found < total ? `, out of ${total.toLocaleString("en")}` : ""}` : "";
  $("table-empty").hidden = found > 0;
  $("table-empty").textContent = total ? "No job meets the filter." : "No jobs yet. Add one, or paste rows from a spreadsheet.";
  $("page-back").disabled = !page;
  $("page-on").disabled = first + rows.length >= found;
});

/** Other rows come into view, so text that was refused in a cell has no place any more. */
export function turn(changes) {
  for (const input of body.querySelectorAll("input")) input.parentElement.replaceChildren();
  Object.assign(query, changes);
  for (const head of heads) {
    const { column } = head.dataset;
    head.ariaSort = { [column]: "ascending", [`-${column}`]: "descending" }[query.sort] ?? null;
  }
  return refresh();
}

export function showLast() {
  $("filter").value = "";
  return turn({ filter: "", sort: "", page: 1e9 });
}

for (const head of heads) {
  const { column } = head.dataset;
  head.onclick = () => turn({ page: 0, sort: { [column]: `-${column}`, [`-${column}`]: "" }[query.sort] ?? column });
}
let typing;
$("filter").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => turn({ filter: $("filter").value, page: 0 }), 200);
};
$("page-back").onclick = () => turn({ page: query.page - 1 });
$("page-on").onclick = () => turn({ page: query.page + 1 });
$("table").addEventListener("view:shown", refresh);
on("jobs:selected", markSelection);
onChange(refresh);
