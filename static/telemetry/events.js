// The event log, which is fetched only while it is open.

import { change, link, onChange, read } from "../charts/address.js";
import { Loader } from "../charts/loader.js";

const log = document.getElementById("event-log");
const box = document.getElementById("event-rows");
const OPTIONS = ["event", "about", "event_page"];

const rows = new Loader(box, (html) => {
  const focused = box.contains(document.activeElement) && document.activeElement.id;
  box.innerHTML = html;
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
});

function refresh() {
  if (log.open) rows.load(link("events", [...OPTIONS, "start", "end", "zone"]));
}

log.open = OPTIONS.some(read);
log.addEventListener("toggle", refresh);
log.addEventListener("input", ({ target }) => read("event_page") && change({ event_page: "", about: target.value }));
box.addEventListener("click", ({ target }) => {
  const { event, eventsPage } = target.closest("button")?.dataset ?? {};
  if (event !== undefined) change({ event, event_page: "" });
  else if (eventsPage) change({ event_page: eventsPage });
});
onChange(refresh);
