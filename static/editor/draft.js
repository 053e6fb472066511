// The line to the draft on the server. Every view reads and changes it through here.

import { $, element } from "./dom.js";

const { url, token } = $("draft").dataset;
const listeners = [];
let queue = Promise.resolve();
let waiting = 0;
let toastTimer;

export let state = JSON.parse($("draft-state").textContent);

/** Calls `redraw(answer)` whenever the draft has moved to another step, whichever view or tab moved it. */
export const onChange = (redraw, { first } = {}) => (first ? listeners.unshift(redraw) : listeners.push(redraw));

/** `choose()` gives further fields for the run form that Run… opens. */
export let runChoices = async () => ({});
export const beforeRun = (choose) => (runChoices = choose);

/** Asks without changing anything. A refusal resolves to `{ error, field }`. */
export const ask = (path, body = {}) => post(path, { ...body, only_asking: true });

async function post(path, body) {
  try {
    const response = await fetch(url + path, {
      method: "POST",
      headers: { "Content-Type": "application/json", "X-CSRFToken": token },
      body: JSON.stringify({ ...body, at: state.at }),
    });
    if (response.status === 404) return { error: "This draft was discarded, or its item was deleted." };
    return await response.json();
  } catch {
    return { error: "The server did not answer, so this was not kept. Check that Rackcast runs, and try again." };
  }
}

/** Changes the draft. Requests go one at a time, so each builds on the one before. */
export function send(path, body = {}) {
  waiting += 1;
  const sent = queue.then(async () => {
    const answer = await post(path, body);
    waiting -= 1;
    const moved = answer.state && answer.state.at !== state.at;
    state = answer.state ?? state;
    document.dispatchEvent(new Event("draft:state"));
    if (answer.notice) toast(answer.notice, "warning");
    if (moved) for (const redraw of listeners) redraw(answer);
    return answer;
  });
  queue = sent.catch(reportError);
  return sent;
}

export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?]$/.test(text) ? "" : ".");

export function toast(text, tone = "success") {
  const box = $("toast");
  box.className = `toast ${tone}`;
  box.hidden = false;
  box.firstElementChild.textContent = sentence(text);
  clearTimeout(toastTimer);
  if (tone === "success") toastTimer = setTimeout(() => (box.hidden = true), 4000);
}

/** Shows a message under an input and leaves its text alone. With no message, clears it. */
export function fieldError(input, message) {
  $(input.getAttribute("aria-errormessage"))?.remove();
  for (const name of ["aria-invalid", "aria-errormessage"]) input.removeAttribute(name);
  if (!message) return;
  const note = Object.assign(element("p", "field-error", sentence(message)), { role: "alert" });
  note.id = `error-${Math.random().toString(36).slice(2)}`;
  input.setAttribute("aria-invalid", "true");
  input.setAttribute("aria-errormessage", note.id);
  input.after(note);
}

addEventListener("beforeunload", (event) => waiting && event.preventDefault());
