// The dialogs of the bulk changes, the generator and merging.

import { ask, fieldError, sentence } from "../draft.js";
import { edit, selected } from "./jobs.js";
import { $, counted, latest, on } from "./page.js";
import { site } from "./site.js";

async function submit(event) {
  event.preventDefault();
  const form = event.target;
  const values = Object.fromEntries(new FormData(form));
  const button = form.querySelector(".primary");
  button.disabled = true;
  const { change, scope, filter } = values;
  const { error, field } = await edit(form.dataset.send, { values, change, scope, filter, site: site() });
  button.disabled = false;
  const inputs = [...form.querySelectorAll("[name]:enabled")];
  const wrong = inputs.find((input) => input.name === field && input.checkVisibility());
  for (const input of inputs) fieldError(input, input === wrong && error);
  Object.assign(form.querySelector(".notice"), { hidden: !error || Boolean(wrong), textContent: error ? sentence(error) : "" });
  wrong?.focus();
  if (!error) form.closest("dialog").close();
}

const count = latest($("change-count"), async () => {
  const { error, found, total } = await ask("workload/table", { filter: $("change-filter").value });
  fieldError($("change-filter"), error);
  $("change-count").textContent = error ? "" : `${found.toLocaleString("en")} of ${counted(total)}`;
});

function showChange() {
  for (const fields of document.querySelectorAll("[data-change]")) {
    fields.hidden = fields.disabled = fields.dataset.change !== $("change-kind").value;
  }
  $("change-filter-field").hidden = $("change-scope").value !== "filter";
}

on("click", ({ target }) => {
  if (!target.closest("[data-open=change-dialog]")) return;
  Object.assign($("change-scope").options[1], { disabled: !selected.size, text: `The selected ${counted(selected.size)}` });
  $("change-scope").value = selected.size > 1 ? "selection" : "filter";
  $("change-filter").value = $("table").hidden ? "" : $("filter").value;
  showChange();
  count();
});
$("change-kind").onchange = $("change-scope").onchange = showChange;
$("change-filter").oninput = count;
for (const form of document.querySelectorAll("[data-send]")) form.onsubmit = submit;
