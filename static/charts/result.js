// Ties the page's controls to its address, and starts it.

import { change, onChange, read } from "./address.js";
import "./figures.js";

const controls = [...document.querySelectorAll("[data-option]")];
const FILTERS = ["q", "state"];
let typing;

for (const control of controls) {
  const apply = () => {
    const value = control.defaultChecked ? "" : control.value;
    change({ [control.name]: value, ...(FILTERS.includes(control.name) && { page: "" }) });
  };
  control.addEventListener("input", () => {
    if (control.type !== "search") return apply();
    clearTimeout(typing);
    typing = setTimeout(apply, 200);
  });
}

onChange(() => {
  for (const control of controls) {
    const value = read(control.name);
    // The default comes first, so it stays checked if the address names no known option.
    if (control.type === "radio") control.checked = control.defaultChecked || control.value === value;
    else if (control.type !== "search" || control !== document.activeElement) control.value = value;
    if (control.selectedIndex < 0) control.selectedIndex = 0;
  }
});

// A link to another section or grouping sets a few options, and carries the rest as they are now.
const GROUPING = "by only page";
onChange(() => {
  for (const link of document.querySelectorAll("a[data-sets], .grouping a")) {
    const sets = (link.dataset.sets ?? GROUPING).split(" ");
    const own = [...new URLSearchParams(link.search)].filter(([name]) => sets.includes(name) && name !== "page");
    // Who picks a key wants to see it in the schedule's colours.
    if (link.dataset.by) sets.push("colour");
    const rest = [...new URLSearchParams(location.search)].filter(([name]) => !sets.includes(name));
    link.search = new URLSearchParams([...rest, ...own]);
  }
});

// What was chosen before this script came counts too.
function chosen(control) {
  if (control.type === "radio") return control.checked && !control.defaultChecked;
  return control.options ? control.selectedIndex > 0 && !control.selectedOptions[0].defaultSelected : control.value;
}

change(Object.fromEntries(controls.filter((control) => chosen(control) && !read(control.name)).map(({ name, value }) => [name, value])));
