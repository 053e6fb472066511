// Draws the figures that an exported file carries. With no server, it zooms and labels time itself.

const figures = JSON.parse(document.getElementById("figures").textContent);
const night = matchMedia("(prefers-color-scheme: dark)");
const byFinger = matchMedia("(pointer: coarse)");
const charts = [...document.querySelectorAll("[data-figure]")];
const UNITS = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1]];
const STEPS = [0.01, 0.1, 0.5, 1, 2, 5, 10, 30, ...[1, 2, 5, 10, 30, 60, 120, 180, 360, 720].map((minutes) => 60 * minutes)];
let zoomed;
let round = 0;

function inWords(seconds) {
  const parts = [];
  for (const [name, size] of UNITS) {
    const count = size > 1 ? Math.floor(seconds / size + 1e-9) : Number(seconds.toFixed(2));
    if (count > 0) parts.push(`${count} ${name}`);
    seconds -= count * size;
  }
  return parts.join(" ") || "0";
}

const { epoch, zone } = document.getElementById("over-time")?.dataset ?? {};
const dated = (seconds, style, language = "en-GB") => new Date((Number(epoch) + Math.floor(seconds)) * 1000).toLocaleString(language, { timeZone: zone, ...style });

function timeAxis([start, end], pixels) {
  const least = ((end - start) * 110) / Math.max(220, pixels);
  const step = STEPS.find((seconds) => seconds >= least) ?? 86400 * Math.ceil(least / 86400);
  // Dates fall on round times of the wall clock.
  const shift = epoch ? Date.parse(`${dated(start, { dateStyle: "short", timeStyle: "medium" }, "sv").replace(" ", "T")}Z`) / 1000 - Math.floor(start) : 0;
  const first = Math.ceil((start + shift) / step);
  const tickvals = Array.from({ length: Math.floor((end + shift) / step) - first + 1 }, (_, index) => (first + index) * step - shift);
  const asDate = (time) => `${dated(time, { timeStyle: step < 60 ? "medium" : "short" })}<br>${dated(time, { dateStyle: "medium" })}`;
  return { range: [start, end], tickvals, ticktext: tickvals.map(epoch ? asDate : inWords) };
}

function zoom(range) {
  zoomed = range;
  drawAll();
}

async function drawAll() {
  const mine = ++round;
  const distance = (chart) => Math.abs(chart.getBoundingClientRect().top - innerHeight / 3);
  // The nearest first, with a pause after each, so that a long page answers at once.
  for (const chart of [...charts].sort((one, other) => distance(one) - distance(other))) {
    await new Promise((resume) => setTimeout(resume));
    if (mine !== round) return;
    const { data, layout } = structuredClone(figures[chart.dataset.figure][Number(night.matches)]);
    const [timed, drawnBefore] = [layout.xaxis?.fixedrange === false, Boolean(chart.on)];
    if (timed) Object.assign(layout.xaxis, timeAxis(zoomed ?? layout.xaxis.range, chart.clientWidth - layout.margin.l));
    const dragmode = timed && !byFinger.matches && "zoom";
    const yaxis = { ...layout.yaxis, fixedrange: true };
    await Plotly.react(chart, data, { ...layout, yaxis, dragmode, width: chart.clientWidth }, { displayModeBar: false, doubleClick: false, showTips: false, showSendToCloud: false });
    chart.ariaBusy = "false";
    if (drawnBefore || !timed) continue;
    chart.on("plotly_relayout", () => zoom([...chart.layout.xaxis.range]));
    chart.on("plotly_doubleclick", () => zoom(undefined));
  }
}

let waiting;
addEventListener("resize", () => {
  clearTimeout(waiting);
  waiting = setTimeout(drawAll, 200);
});
night.addEventListener("change", drawAll);
drawAll();
