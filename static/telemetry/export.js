// Exports the time that the charts show, and says in place why an interval is refused.

import { link } from "../charts/address.js";

const form = document.getElementById("gpu-export");
const error = document.getElementById("gpu-export-error");

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const url = link(form.getAttribute("action"), ["start", "end"], { interval: form.interval.value });
  let cause = "";
  try {
    const { status, ok } = await fetch(url, { method: "HEAD" });
    if (!ok) cause = status === 422 ? await (await fetch(url)).text() : `the server answered ${status}`;
  } catch {
    cause = "the server did not answer";
  }
  error.textContent = cause && `Not exported: ${cause}.`;
  form.interval.ariaInvalid = String(Boolean(cause));
  if (!cause) Object.assign(document.createElement("a"), { href: url, download: "" }).click();
});
