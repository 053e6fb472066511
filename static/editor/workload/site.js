// The site on which the preview and the profile try the draft.

import { announce, kept } from "./page.js";

const menus = [...document.querySelectorAll("[data-site]")];
const memory = kept("site");
let chosen;

/** Unknown until the draft has said whether it has a site of its own. */
export const site = () => chosen;

function showChoice() {
  const offered = [...menus[0].options].filter((option) => !option.disabled).map((option) => option.value);
  const before = chosen;
  chosen = [memory.get(), menus[0].dataset.site].find((key) => offered.includes(key)) ?? offered[0];
  for (const menu of menus) menu.value = chosen;
  if (chosen !== before) announce("site:chosen");
}

export function offerOwn(nodes) {
  const text = `Its own (${nodes.toLocaleString("en")} node${nodes === 1 ? "" : "s"})`;
  if (menus[0].options[0].text === text) return;
  for (const menu of menus) Object.assign(menu.options[0], { text, hidden: !nodes, disabled: !nodes });
  showChoice();
}

for (const menu of menus) {
  menu.onchange = () => {
    memory.set(menu.value);
    showChoice();
  };
}
