// The site on which the preview and the profile try the draft.

import { ask, onChange } from "../draft.js";
import { announce, kept } from "./page.js";

const menus = [...document.querySelectorAll("[data-site]")];
const memory = kept("site");
let checked;

function showChoice() {
  const offered = [...menus[0].options].filter((option) => !option.disabled).map((option) => option.value);
  for (const menu of menus) menu.value = offered.includes(memory.get()) ? memory.get() : offered[0];
}

async function offerOwn() {
  const { nodes } = await ask("workload/own-site");
  const text = `Its own (${nodes?.toLocaleString("en")} nodes)`;
  for (const menu of menus) Object.assign(menu.options[0], { text, hidden: !nodes, disabled: !nodes });
  showChoice();
}

export async function site() {
  await (checked ??= offerOwn());
  return menus[0].value;
}

for (const menu of menus) {
  menu.onchange = () => {
    memory.set(menu.value);
    showChoice();
    announce("site:chosen");
  };
}
// An edit seldom touches the workload's own site, so the preview does not wait for this.
onChange(async () => {
  const before = menus[0].value;
  await offerOwn();
  if (menus[0].value !== before) announce("site:chosen");
});
