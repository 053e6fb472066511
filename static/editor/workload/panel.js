// The side panel. The server draws it; a field sends its text when it is left.

import { ask, fieldError, onChange } from "../draft.js";
import { act, edit, select, selected } from "./jobs.js";
import { $, element, latest, on } from "./page.js";
import { offerOwn } from "./site.js";

const panel = $("panel");
const opened = new Map();
let shown = []; // The ids of the jobs whose fields are on the page.
let phase = 0;

const controlsOf = (root) => [...root.querySelectorAll("[name]")];
const shapeOf = (root) => [...root.querySelectorAll("[id], [data-live]")].map((node) => node.id).join();
const isTyped = (input) => input.ariaInvalid || (input === document.activeElement && !input.matches("select") && input.value !== input.defaultValue);

/** Brings values up to date in place, so that neither typing nor a click under way is lost. */
function update(fresh) {
  const parts = fresh.querySelectorAll("[data-live]");
  for (const [index, old] of panel.querySelectorAll("[data-live]").entries()) {
    if (old.isEqualNode(parts[index])) continue;
    for (const { name, value } of parts[index].attributes) old.setAttribute(name, value);
    old.innerHTML = parts[index].innerHTML;
  }
  const controls = controlsOf(fresh);
  for (const [index, old] of controlsOf(panel).entries()) {
    const { value, placeholder } = controls[index];
    if (isTyped(old)) continue;
    if (old.value !== value) old.value = value;
    if (!old.matches("select")) Object.assign(old, { defaultValue: value, placeholder });
  }
}

function replace(fresh, sameJobs) {
  const focused = panel.contains(document.activeElement) && document.activeElement;
  for (const old of sameJobs ? controlsOf(panel).filter(isTyped) : []) {
    fresh.querySelector(`#${CSS.escape(old.id)}`)?.parentElement.replaceWith(old.parentElement);
  }
  for (const details of fresh.querySelectorAll("details")) details.open = opened.get(details.dataset.section) ?? details.open;
  const { scrollTop } = panel;
  panel.replaceChildren(...fresh.children);
  panel.scrollTop = sameJobs ? scrollTop : 0;
  if (!focused) return;
  const twin = ["id", "data-phase", "data-add"].filter((name) => focused.hasAttribute(name)).map((name) => `[${name}="${focused.getAttribute(name)}"]`);
  const next = twin.length && panel.querySelector(twin[0]);
  (next || document.querySelector("#timeline:not([hidden]) #lanes"))?.focus({ preventScroll: true });
}

const refresh = latest(panel, async (stale) => {
  const { html, ids, own_nodes } = await ask("workload/panel", { ids: [...selected], phase });
  if (!html || stale()) return;
  offerOwn(own_nodes);
  const fresh = Object.assign(element("div"), { innerHTML: html });
  const sameJobs = JSON.stringify(ids) === JSON.stringify(shown);
  if (sameJobs && shapeOf(fresh) === shapeOf(panel)) update(fresh);
  else replace(fresh, sameJobs);
  shown = ids;
  select(ids); // Some may be gone.
});

panel.addEventListener("change", async ({ target }) => {
  if (!target.name) return;
  const text = target.value;
  const { error } = await edit(shown.length ? "set" : "set-own", { ids: shown, path: target.name, text });
  fieldError(target, error);
  if (!error && target.value === text && !target.matches("select")) target.defaultValue = text;
  refresh();
});

panel.addEventListener("keydown", ({ key, target }) => {
  if (key !== "Escape") return;
  if (target.name && isTyped(target)) {
    target.value = target.defaultValue;
    fieldError(target);
    refresh();
  } else if (!$("timeline").hidden) $("lanes").focus();
});

panel.addEventListener("submit", async (event) => {
  event.preventDefault();
  const input = event.target.querySelector("input");
  const { error } = await edit("add-part", { ids: shown, path: event.submitter.value, text: input.value });
  fieldError(input, error);
  if (!error) input.value = "";
});

panel.addEventListener("click", async ({ target }) => {
  const { add, remove, phase: chosen } = target.closest("button")?.dataset ?? {};
  if (add === "phases") phase = panel.querySelectorAll("[data-phase]").length;
  if (chosen) phase = Number(chosen);
  if (add || remove) await act(add ? "add-part" : "remove-part", { ids: shown, path: add ?? remove });
  if (chosen) refresh();
});

panel.addEventListener("toggle", ({ target }) => opened.set(target.dataset.section, target.open), true);
on("jobs:selected", () => {
  phase = 0;
  refresh();
});
onChange(refresh);
refresh();
