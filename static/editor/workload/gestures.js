// What the pointer does on the timeline. Each gesture has `move(point)`, and `end(point)` that sends the change.

import { axis, grain, moment, pan, perPixel, show, timeAt, xOf, zoom } from "./axis.js";
import { act, select, selected } from "./jobs.js";
import { $, element } from "./page.js";
import { bars, curve, draw, equip, laneAt, middleOf, pause, place, prefer, refresh, scene } from "./timeline.js";

const SLOP = 4; // Pixels that a click may stray.
const PULL = 6; // Pixels from which another job's edge attracts.
const DOUBLING = 16; // Pixels of a pull that double the tasks.

const barAt = (node) => bars.get(node?.closest(".bar")?.dataset.id);
const set = (job, path, value) => act("set", { ids: [job.id], path, text: String(value) });
const tidy = (seconds) => Math.round(seconds * 1000) / 1000;

function pointOf(event) {
  const { left, top } = $("bars").getBoundingClientRect();
  const x = event.clientX - left;
  return { x, y: event.clientY - top, time: timeAt(x), free: event.altKey || $("snap").ariaPressed !== "true", event };
}

function snapped(time, point) {
  if (point.free) return Math.max(0, Math.round(time));
  const edges = scene.jobs.length > 60 ? [] : scene.jobs.filter((job) => !selected.has(job.id)).flatMap((job) => [job.begin, job.begin + job.run]);
  const near = edges.find((edge) => Math.abs(edge - time) < (PULL / 2) * perPixel());
  return Math.max(0, near ?? Math.round(time / grain()) * grain());
}

function hint(point, text) {
  const tip = $("drag-hint") ?? Object.assign(document.body.appendChild(element("div")), { id: "drag-hint" });
  tip.textContent = text;
  tip.style.cssText = `left:${Math.min(point.event.clientX + 14, innerWidth - 220)}px;top:${point.event.clientY - 40}px`;
}

function frame(className, x0, y0, x1, y1) {
  const box = $("bars").querySelector(`.${className}`) ?? $("bars").appendChild(element("div", className));
  box.style.cssText = `left:${Math.min(x0, x1)}px;top:${Math.min(y0, y1)}px;width:${Math.abs(x1 - x0)}px;height:${Math.abs(y1 - y0)}px`;
  return box;
}

function drawing(from) {
  let arrival, run;
  return {
    move(point) {
      const ends = [snapped(from.time, point), snapped(point.time, point)];
      arrival = Math.min(...ends);
      run = tidy(Math.max(...ends) - arrival) || grain();
      frame("sketch", xOf(arrival), from.y - 13, xOf(arrival + run), from.y + 13);
      hint(point, `At ${moment(arrival)}, for ${moment(run)}`);
    },
    async end() {
      const { select: [id] = [] } = await act("add", { arrival, run });
      prefer(id, laneAt(from.y));
    },
  };
}

function lasso(from) {
  const before = [...selected];
  return {
    move(point) {
      const box = frame("lasso", from.x, from.y, point.x, point.y).getBoundingClientRect();
      const touched = [...bars.values()].filter(({ bar }) => {
        const { left, right, top, bottom } = bar.getBoundingClientRect();
        return left < box.right && right > box.left && top < box.bottom && bottom > box.top;
      });
      select([...before, ...touched.map(({ job }) => job.id)]);
    },
  };
}

function moving(from, held) {
  const all = [...selected].map((id) => bars.get(id)).filter(Boolean);
  const alone = selected.size === 1;
  const stays = alone && held.job.kind === "reservation"; // Its arrival does.
  const room = Math.min(...all.map(({ job }) => (stays ? job.begin : Math.min(job.arrival, job.begin))));
  let by = 0;
  return {
    move(point) {
      const level = Math.abs(point.x - from.x) < SLOP;
      by = level ? 0 : tidy(Math.max(-room, snapped(held.job.begin + point.time - from.time, point) - held.job.begin));
      for (const each of all) {
        const { arrival, begin, deadline } = each.job;
        const times = { begin: begin + by, arrival: stays ? Math.min(arrival, begin + by) : arrival + by, deadline: deadline && deadline + by };
        place({ ...each, top: each.top + (alone ? point.y - from.y : 0) }, times);
      }
      hint(point, stays ? `Reserved for ${moment(held.job.begin + by)}` : `Arrives at ${moment(held.job.arrival + by)}`);
    },
    end(point) {
      if (alone) prefer(held.job.id, laneAt(middleOf(held) + point.y - from.y));
      return by && act("move", { by });
    },
  };
}

/** Pulls one of a job's times. A length counts from the bar's beginning. */
const pulling = (name, path, label, isLength) => (from, held) => {
  const { job } = held;
  const origin = isLength ? job.begin : 0;
  let value;
  return {
    move(point) {
      value = tidy(snapped(origin + (job[name] ?? job.run) + point.time - from.time, point) - origin);
      if (isLength && value <= 0) value = point.free ? 1 : grain();
      if (name === "arrival") value = Math.min(value, job.begin);
      place(held, { [name]: value });
      hint(point, `${label} ${moment(value)}`);
    },
    end: () => set(job, path, value),
  };
};

function sizing(from, held) {
  const { job } = held;
  let count;
  return {
    move(point) {
      const doublings = Math.log2(job.count) + (point.y - from.y) / DOUBLING;
      count = Math.max(1, Math.round(2 ** (point.free ? doublings : Math.round(doublings))));
      place(held, { cores: (job.cores * count) / job.count });
      hint(point, `${count.toLocaleString("en")} task${count === 1 ? "" : "s"}`);
    },
    end: () => set(job, "tasks.0.count", count),
  };
}

function linking(from, held) {
  let arrow, child;
  return {
    move(point) {
      arrow?.remove();
      arrow = $("arrows").appendChild(curve(from.x, from.y, point.x, point.y));
      child = barAt(document.elementFromPoint(point.event.clientX, point.event.clientY));
      if (child === held) child = null;
      hint(point, child ? `Job ${child.job.id} waits for job ${held.job.id}` : "Drop on the job that should wait");
    },
    end: () => child && act("add-part", { ids: [child.job.id], path: "after.terms", text: held.job.id }),
  };
}

const GRIPS = {
  run: pulling("run", "run_s", "Runs for", true),
  limit: pulling("limit", "limit_s", "Limit", true),
  arrival: pulling("arrival", "submit_s", "Arrives at"),
  deadline: pulling("deadline", "deadline_s", "Deadline"),
  size: sizing,
  link: linking,
};

/** Follows one press of the pointer until it is released, or given up with Esc. */
function track(surface, event, { move, end, cancel }) {
  const over = new AbortController();
  const listen = (target, name, react) => target.addEventListener(name, react, { signal: over.signal, capture: true });
  const finish = (react) => (last) => {
    over.abort();
    $("drag-hint")?.remove();
    react?.(last);
  };
  surface.setPointerCapture(event.pointerId);
  listen(surface, "pointermove", move);
  listen(surface, "pointerup", finish(end));
  listen(surface, "pointercancel", finish(cancel));
  listen(window, "keydown", (key) => key.key === "Escape" && (key.stopPropagation(), finish(cancel)()));
}

$("bars").onpointerdown = (event) => {
  if (event.button !== 0) return;
  const from = pointOf(event);
  const held = barAt(event.target);
  const adding = event.shiftKey || event.ctrlKey || event.metaKey;
  const begin = held ? (GRIPS[event.target.dataset.grip] ?? moving) : adding ? lasso : drawing;
  const was = held && selected.has(held.job.id);
  if (held && !was) select(adding ? [...selected, held.job.id] : [held.job.id]);
  let gesture;
  pause(true);
  track($("bars"), event, {
    move(moved) {
      const point = pointOf(moved);
      if (Math.hypot(point.x - from.x, point.y - from.y) >= SLOP) gesture ??= begin(from, held);
      gesture?.move(point);
    },
    async end(released) {
      if (gesture) await gesture.end?.(pointOf(released));
      else if (!adding) select(held ? [held.job.id] : []);
      else if (was) select([...selected].filter((id) => id !== held.job.id));
      pause(false);
      refresh();
    },
    cancel() {
      pause(false);
      draw();
    },
  });
};
$("bars").onpointerover = ({ target }) => barAt(target) && equip(barAt(target));

$("ruler").onpointerdown = (event) => {
  const { start, end } = axis;
  const by = (moved) => (event.clientX - moved.clientX) * perPixel();
  track($("ruler"), event, { move: (moved) => show(start + by(moved), end + by(moved)) });
};

$("overview").onpointerdown = (event) => {
  const { left, width } = $("overview").getBoundingClientRect();
  const [first, last] = scene.whole;
  const move = ({ clientX }) => pan(first + ((clientX - left) / width) * (last - first) - (axis.start + axis.end) / 2);
  move(event);
  track($("overview"), event, { move });
};

function wheel(event) {
  if (event.ctrlKey || event.metaKey) zoom(2 ** Math.max(-0.5, Math.min(0.5, event.deltaY / 200)), Math.max(0, pointOf(event).time));
  else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) pan((event.deltaX || event.deltaY) * perPixel());
  else return;
  event.preventDefault();
}

for (const id of ["lanes", "ruler"]) $(id).addEventListener("wheel", wheel, { passive: false });
$("snap").onclick = () => ($("snap").ariaPressed = $("snap").ariaPressed !== "true");
$("zoom-in").onclick = () => zoom(0.5);
$("zoom-out").onclick = () => zoom(2);
