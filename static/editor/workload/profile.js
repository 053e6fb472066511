// The profile: offered load against the site, and histograms.

import { ask, onChange, sentence } from "../draft.js";
import { $, dark, fact, latest, on, plot } from "./page.js";
import { site } from "./site.js";

const refresh = latest($("profile"), async (stale) => {
  if ($("profile").hidden || !site()) return;
  $("profile-load").hidden = false;
  const width = Math.max(200, $("profile-facts").clientWidth);
  const answer = await ask("workload/profile", { site: site(), view: { width, dark: dark.matches } });
  if (stale()) return;
  const note = answer.empty ? "There are no jobs yet. Draw some on the timeline, or generate them." : answer.error;
  $("profile-note").hidden = !note;
  $("profile-note").textContent = note ? sentence(note) : "";
  $("profile-load").hidden = Boolean(answer.empty);
  $("histograms").innerHTML = answer.histograms ?? "";
  if (note) return;
  $("profile-facts").replaceChildren(...answer.facts.map((pair) => fact(...pair)));
  for (const name of ["cores", "gpus"]) await plot($(`profile-${name}`), answer.figures[name], width);
});

$("profile").addEventListener("view:shown", refresh);
on("site:chosen", refresh);
onChange(refresh);
dark.addEventListener("change", refresh);
addEventListener("resize", refresh);
