// Steps through a run. The server builds each instant, and the address holds the one that is shown.

const [back, play, next, slider, speed, clock, count, zoomIn, zoomOut, trouble] = [
  "back", "play", "next", "step", "speed", "clock", "count", "zoom-in", "zoom-out", "play-trouble",
].map((id) => document.getElementById(id));
const [sides, stage] = [[...document.querySelectorAll(".side")], document.querySelector(".sides")];
const dark = matchMedia("(prefers-color-scheme: dark)");
const MOST_ZOOM = 12;

const address = new URLSearchParams(location.search);
let zoom = Math.trunc(Number(address.get("zoom"))) || 0;
let step; // The one that is wanted, which quick clicks move on before the last is shown.
let [last, loading, outdated, playing, timer] = [0, false, false, false, undefined];

async function load() {
  const width = Math.min(4000, Math.max(200, sides[0].querySelector(".play-chart").clientWidth));
  const place = step === undefined ? { at: address.get("at") ?? "" } : { step };
  const kept = Object.fromEntries(["zone", "by"].filter((name) => address.has(name)).map((name) => [name, address.get(name)]));
  const query = new URLSearchParams({ ...kept, with: sides[1] ? address.get("with") : "", ...place, zoom, width, dark: dark.matches });
  const [response, { draw }] = await Promise.all([fetch(`play-instant?${query}`), import("../charts/library.js")]);
  if (!response.ok) throw new Error(response.status === 404 ? "the run was deleted, or this link no longer works" : `the server answered ${response.status}`);
  const frame = await response.json();
  [step, last] = [step ?? frame.step, frame.steps - 1];
  await Promise.all(sides.map((side, n) => draw(side.querySelector(".play-chart"), frame.sides[n].figure, { width, dragmode: false })));
  sides.forEach((side, n) => {
    side.querySelector(".instant").innerHTML = frame.sides[n].html;
    Object.assign(side.querySelector(".play-chart").dataset, { source: response.url, side: n }); // For exporting it.
  });
  clock.textContent = frame.clock;
  count.textContent = `instant ${(frame.step + 1).toLocaleString("en")} of ${frame.steps.toLocaleString("en")}`;
  Object.assign(slider, { max: last, value: step, ariaValueText: clock.textContent });
  // Not `disabled`, which would take the keyboard's focus away.
  [back.ariaDisabled, next.ariaDisabled, zoomOut.ariaDisabled] = [frame.step === 0, frame.step === last, frame.whole];
  return frame;
}

/** Browsers refuse to change the address many times a second, so it waits for a pause. */
let noting;
function note(at) {
  const url = new URL(location);
  url.searchParams.set("at", at);
  if (zoom) url.searchParams.set("zoom", zoom);
  else url.searchParams.delete("zoom");
  const write = () => history.replaceState(null, "", url);
  const recent = noting !== undefined;
  clearTimeout(noting);
  noting = setTimeout(() => ((noting = undefined), recent && write()), 300);
  if (!recent) write();
}

/** One request at a time, and then another if the reader has moved on meanwhile. */
async function show() {
  clearTimeout(timer);
  outdated = true;
  if (loading) return;
  stage.ariaBusy = loading = true;
  try {
    while (outdated) {
      outdated = false;
      note((await load()).at);
    }
    trouble.hidden = true;
  } catch (error) {
    Object.assign(trouble, { hidden: false, textContent: `This instant could not be shown: ${error.message}.` });
    setPlaying(false);
  }
  stage.ariaBusy = loading = false;
  if (step === last) setPlaying(false);
  if (playing) timer = setTimeout(() => go(step + 1), speed.value);
}

function go(wanted) {
  if (step === undefined) return;
  step = Math.max(0, Math.min(last, wanted));
  show();
}

function setPlaying(on) {
  clearTimeout(timer);
  playing = on;
  play.textContent = on ? "Pause" : "Play";
  // A screen reader could not keep up with a run that plays.
  for (const side of sides) side.querySelector(".instant").ariaLive = on ? "off" : "polite";
}

function toggle() {
  setPlaying(!playing);
  if (playing) go(step === last ? 0 : step + 1);
}

function move(wanted) {
  setPlaying(false);
  go(wanted);
}

function zoomBy(change) {
  zoom = Math.max(-MOST_ZOOM, Math.min(MOST_ZOOM, zoom + change));
  show();
}

back.addEventListener("click", () => move(step - 1));
next.addEventListener("click", () => move(step + 1));
play.addEventListener("click", toggle);
slider.addEventListener("input", () => move(slider.valueAsNumber));
zoomIn.addEventListener("click", () => zoomBy(1));
zoomOut.addEventListener("click", () => zoomOut.ariaDisabled !== "true" && zoomBy(-1));
addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.closest("dialog, input, select")) return;
  const keys = { ArrowLeft: () => move(step - 1), ArrowRight: () => move(step + 1) };
  const act = event.key === " " && !event.target.closest("button, a") ? toggle : keys[event.key];
  if (!act) return;
  event.preventDefault();
  act();
});
let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(show, 150);
});
dark.addEventListener("change", show);
setPlaying(false);
show();
