// The table as a spreadsheet: moving, typing in cells, copying and pasting.

import { fieldError, sentence, toast } from "../draft.js";
import { actions, edit, select, selected } from "./jobs.js";
import { $, element, on } from "./page.js";
import { body, cellAt, columns, cursor, query, refresh, rows, showCursor, showLast, turn } from "./table.js";

const MOVES = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1], Home: [0, -99], End: [0, 99] };
let anchor = 0;
let pastePlace = {};

function go(row, column, extend) {
  Object.assign(cursor, { row, column });
  showCursor();
  if (!extend) anchor = cursor.row;
  select(rows.slice(Math.min(anchor, cursor.row), Math.max(anchor, cursor.row) + 1).map(([id]) => id));
  (cellAt()?.querySelector("input") ?? cellAt())?.focus();
}

async function step([down, right], extend) {
  const row = cursor.row + down;
  const turns = row < 0 ? !$("page-back").disabled : row >= rows.length && !$("page-on").disabled;
  if (!turns || extend) return go(row, cursor.column + right, extend);
  await turn({ page: query.page + Math.sign(down) });
  go(down < 0 ? rows.length - 1 : 0, cursor.column);
}

/** The cursor moves on at once. If the text is then refused, it stays in its cell, with the reason. */
function open(text) {
  const [cell, id, path, before] = [cellAt(), rows[cursor.row][0], columns[cursor.column], rows[cursor.row][cursor.column]];
  const input = Object.assign(element("input"), { value: text ?? before, size: 1, autocomplete: "off" });
  let sent = before;
  input.ariaLabel = `${document.querySelector(`[data-column=${path}]`).textContent} of job ${id}`;
  const close = (shown) => {
    input.onblur = null;
    if (document.activeElement === input) cell.focus();
    if (input.isConnected) cell.textContent = shown;
  };
  input.onblur = async () => {
    if (input.value === before) return close(before);
    if (input.value === sent) return;
    sent = input.value;
    const { error } = await edit("set", { ids: [id], path, text: sent });
    if (error && input.isConnected) return fieldError(input, error);
    if (error) return toast(`Job ${id} was not changed: ${error}`, "error");
    close(sent);
    refresh();
  };
  input.onkeydown = (event) => {
    const back = event.shiftKey ? -1 : 1;
    const move = { Enter: [back, 0], Tab: [0, back], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
    if (event.key === "Escape") close(before);
    if (!move) return;
    event.preventDefault();
    cell.focus();
    step(move);
  };
  cell.replaceChildren(element("span", "", before), input);
  input.focus();
  if (text === undefined) input.select();
}

body.onkeydown = (event) => {
  if (!event.target.matches("td") || event.altKey) return;
  const { key, shiftKey } = event;
  if (event.ctrlKey || event.metaKey) {
    if (key === "d") actions.duplicate();
    else if (key === "a") select(rows.map(([id]) => id));
    else return;
  } else if (key in MOVES) step(MOVES[key], shiftKey);
  else if (key === "PageUp" || key === "PageDown") step([key === "PageUp" ? -99 : 99, 0]);
  else if (key === "Escape") select([]);
  else if (key === "Enter" || key === "F2") open();
  else if (key === "Delete" && (selected.size > 1 || !cursor.column)) actions.delete();
  else if (key === "Delete") {
    open("");
    cellAt().focus();
  } else if (key === "Backspace") open("");
  else if (key.length === 1) open(key);
  else return;
  event.preventDefault();
};

body.onmousedown = (event) => {
  const cell = event.target.closest("td");
  if (!cell || event.target.matches("input")) return;
  event.preventDefault();
  const [row, before] = [cell.parentElement.sectionRowIndex, selected];
  go(row, cell.cellIndex, event.shiftKey);
  const [id] = rows[row];
  if (event.ctrlKey || event.metaKey) select(before.has(id) ? [...before].filter((each) => each !== id) : [...before, id]);
};
body.ondblclick = ({ target }) => target.matches("td:not(:has(input))") && open();

/** Text that is refused opens in the dialog, to be mended there. */
async function paste(text) {
  const { error, line, added } = await edit("paste", { ...query, ...pastePlace, text });
  const [dialog, area] = [$("paste-dialog"), $("paste-text")];
  area.value = error ? text : "";
  fieldError(area, error && (line ? `Row ${line}: ${error}` : sentence(error)));
  if (error && !dialog.open) dialog.showModal();
  if (error) return;
  dialog.close();
  if (added) showLast();
}

const isInTable = () => !$("table").hidden && !document.activeElement.matches("input, textarea, dialog *");

on("paste", (event) => {
  if (!isInTable()) return;
  event.preventDefault();
  pastePlace = body.contains(document.activeElement) ? { job: rows[cursor.row][0], column: cursor.column } : {};
  paste(event.clipboardData.getData("text/plain"));
});

on("copy", (event) => {
  if (!isInTable() || !body.contains(document.activeElement)) return;
  event.preventDefault();
  const chosen = selected.size > 1 ? rows.filter(([id]) => selected.has(id)) : [[rows[cursor.row][cursor.column]]];
  // A leading apostrophe keeps a spreadsheet from taking a name for a formula.
  const safe = (text) => text.replace(/^[=+@-]/, "'$&").replace(/^[^]*["\t\n][^]*$/, (all) => `"${all.replaceAll('"', '""')}"`);
  event.clipboardData.setData("text/plain", chosen.map((cells) => cells.map(safe).join("\t")).join("\n"));
});

$("paste-open").onclick = () => {
  pastePlace = {};
  $("paste-dialog").showModal();
};
$("paste-dialog").onsubmit = (event) => {
  event.preventDefault();
  paste($("paste-text").value);
};
on("jobs:added", async () => {
  if ($("table").hidden) return;
  await showLast();
  go(rows.length - 1, 1);
});
