// A new workload, site or policy gives other settings, so the server draws the form again.

const form = document.getElementById("run-form");
const CHOICES = ["workload", "site", "policy", "tariff"];
let unfolded = [];

// A choice made before this script came, or put back by the browser's Back button, sent us no event.
addEventListener("pageshow", () => {
  const moved = (menu) => menu.value !== (menu.querySelector("[selected]") ?? menu.options[0]).value;
  if (form && CHOICES.some((name) => moved(form.elements[name]))) htmx.trigger(form, "chosen");
});

// What has been typed so far is older than this choice, and the server lets it give way.
function remember(chosen) {
  const before = new URLSearchParams(form.elements.before.value);
  for (const field of form.querySelectorAll(".setting.changed [name^=set-]")) {
    if (field !== chosen) before.set(field.name, field.value.trim());
  }
  form.elements.before.value = before;
}

form?.addEventListener("change", ({ target }) => {
  const setting = target.closest(".setting");
  setting?.classList.toggle("changed", target.value !== setting.querySelector("[type=hidden]").value);
  if (!CHOICES.includes(target.name) && !setting?.matches("[data-redraws]")) return;
  remember(target);
  htmx.trigger(form, "chosen");
});
// The server checks the name, and draws the form again with the new field.
let adding = false;
function add() {
  adding = true;
  htmx.trigger(form, "chosen");
}
form?.addEventListener("click", ({ target }) => target.id === "add-setting" && add());
form?.addEventListener("htmx:configRequest", ({ detail }) => adding && detail.formData.set("adding", ""));
form?.addEventListener("htmx:beforeSwap", (event) => {
  // The answer would undo what was typed while it was on its way, so ask again.
  const sent = event.detail.requestConfig.formData;
  if ([...new FormData(form)].some(([name, value]) => name !== "name" && sent.get(name) !== value)) {
    event.detail.shouldSwap = false;
    setTimeout(() => htmx.trigger(form, "chosen"));
  }
  unfolded = [...form.querySelectorAll("details[open]")].map((details) => details.id);
});
form?.addEventListener("htmx:afterSwap", () => {
  for (const details of form.querySelectorAll("details")) details.open ||= unfolded.includes(details.id);
  if (document.getElementById("find-setting").value) filter();
  if (adding) form.querySelector(".added :is(input, select), .adder [aria-invalid]")?.focus();
  adding = false;
});

function filter() {
  const words = document.getElementById("find-setting").value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const setting of form.querySelectorAll(".setting")) {
    const text = `${setting.dataset.words} ${setting.textContent}`.toLowerCase();
    setting.hidden = !words.every((word) => text.includes(word));
  }
  for (const part of form.querySelectorAll(".sections details")) {
    part.hidden = words.length > 0 && !part.querySelector(".setting:not([hidden])");
    part.open = words.length > 0 || Boolean(part.querySelector(".changed, [aria-invalid]"));
  }
  form.querySelector(".sections h3").hidden = words.length > 0;
  document.getElementById("no-setting").hidden = Boolean(form.querySelector(".setting:not([hidden])"));
}
form?.addEventListener("input", ({ target }) => target.id === "find-setting" && filter());
form?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !event.target.matches("#find-setting, .adder input")) return;
  event.preventDefault(); // It would start the run.
  if (event.target.name === "owner") add();
});
if (document.getElementById("find-setting")?.value) filter(); // Typed before this script came.
form?.querySelector("[aria-invalid]")?.focus();
