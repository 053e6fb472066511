// A new workload, site or policy gives other settings, so the server draws the form again.

const form = document.getElementById("run-form");
let unfolded = [];

form?.addEventListener("change", ({ target }) => {
  if (["workload", "site", "policy"].includes(target.name)) htmx.trigger(form, "chosen");
  const setting = target.closest(".setting");
  setting?.classList.toggle("changed", target.value !== setting.querySelector("[type=hidden]").value);
});
form?.addEventListener("htmx:beforeSwap", (event) => {
  // The answer would undo what was typed while it was on its way, so ask again.
  const sent = event.detail.requestConfig.formData;
  if ([...new FormData(form)].some(([name, value]) => sent.get(name) !== value)) {
    event.detail.shouldSwap = false;
    setTimeout(() => htmx.trigger(form, "chosen"));
  }
  unfolded = [...form.querySelectorAll("details[open]")].map((details) => details.id);
});
form?.addEventListener("htmx:afterSwap", () => {
  for (const details of form.querySelectorAll("details")) details.open ||= unfolded.includes(details.id);
});
form?.querySelector("[aria-invalid]")?.focus();
