// Behaviour that any page can ask for with a data- attribute.

function openDialog({ open, action, name, warning }) {
  const dialog = document.getElementById(open);
  if (action) dialog.querySelector("form").action = action;
  const next = dialog.querySelector("[name=next]");
  if (next) next.value = location.href.slice(location.origin.length); // With the search or zoom of the moment.
  const consequence = dialog.querySelector("[data-consequence]");
  if (consequence) consequence.textContent = warning;
  const subject = dialog.querySelector("[data-subject]");
  if (subject) subject[subject.matches("input") ? "value" : "textContent"] = name;
  dialog.showModal();
  subject?.select?.();
}

async function copy(button) {
  const input = document.getElementById(button.dataset.copy);
  input.select();
  try {
    await navigator.clipboard.writeText(input.value);
    button.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from pages served over plain HTTP.
    button.textContent = "Press Ctrl-C";
  }
}

const clicks = {
  "[data-open]": (button) => openDialog(button.dataset),
  "[data-close]": (button) => button.closest("dialog").close(),
  "[data-copy]": copy,
  "[data-reveal]": (link, event) => {
    event.preventDefault();
    const details = document.querySelector(link.hash);
    details.open = true;
    details.scrollIntoView();
    details.querySelector("summary").focus();
  },
};

document.addEventListener("click", (event) => {
  for (const [selector, act] of Object.entries(clicks)) {
    const target = event.target.closest(selector);
    if (target) act(target, event);
  }
});

const offline = document.querySelector(".offline");
for (const failure of ["htmx:sendError", "htmx:responseError"]) {
  document.addEventListener(failure, () => (offline.hidden = false));
}
document.addEventListener("htmx:afterSwap", () => (offline.hidden = true));
