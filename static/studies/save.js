// Gives every Plotly chart an Export button, whose dialog sets it for a printed page and saves it or its data.
// The HTML file holds this script whole, so it imports nothing.

const POINTS_PER_MM = 72 / 25.4;
const [SCREEN_FONT, NARROW_FONT, NARROW, LEAST, MOST] = [12, 11, 560, 200, 4000]; // Pixels, as the server lays charts out.
const DPI = 300;
const DURATIONS = { d: 86400, h: 3600, min: 60, s: 1 };
const UNITS = { ...DURATIONS, W: 1, kW: 1e3, MW: 1e6 };
const WAITS = ["1 s", "10 s", "1 min", "10 min", "1 h", "6 h", "1 d", "7 d", "30 d"];

const plain = (label) => new DOMParser().parseFromString(String(label).replaceAll("<br>", " "), "text/html").body.textContent;
const isNumber = (value) => typeof value === "number";
const isDrawn = (trace) => trace.line?.color !== "rgba(0,0,0,0)" && trace.mode !== "text" && !(trace.x?.length === 1 && trace.x[0] === null);

// The figure

/** The chart as the server lays it out for this width, in light colours; with no server, as it is. */
async function figureOf(chart, width) {
  const { source, side, figure: name } = chart.dataset;
  if (!source) {
    const light = JSON.parse(document.getElementById("figures")?.textContent ?? "{}")[name]?.[0];
    const { data, layout } = structuredClone(light ?? { data: chart.data, layout: chart.layout });
    const { range, tickvals, ticktext } = chart.layout.xaxis;
    if (layout.xaxis?.fixedrange === false) Object.assign(layout.xaxis, structuredClone({ range, tickvals, ticktext }));
    return { data, layout };
  }
  const url = new URL(source, location);
  for (const [option, value] of Object.entries({ width, dark: false, short: false, vector: true })) url.searchParams.set(option, value);
  const response = await fetch(url);
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  const answer = await response.json();
  return side ? answer.sides[side].figure : answer;
}

function amountIn(text) {
  const parts = [...String(text).replaceAll(",", "").matchAll(/([\d.]+) ?([a-zA-Z]*)/g)];
  return parts.reduce((sum, [, number, unit]) => sum + number * (UNITS[unit] ?? 1), 0);
}

/** The values along an axis, if it is a linear scale of amounts: not time, rows or a scale that is already bent. */
function amountsAlong({ data, layout }, letter) {
  const axis = layout[`${letter}axis`] ?? {};
  const pictured = data.some((trace) => ["image", "heatmap"].includes(trace.type) || trace.base);
  const ofRows = axis.range?.[0] > axis.range?.[1] || data.some((trace) => ["bar", "box"].includes(trace.type) && (trace.orientation === "h") === (letter === "y"));
  if (pictured || ofRows || axis.visible === false || (letter === "x" && axis.fixedrange === false) || (axis.type ?? "linear") !== "linear") return [];
  const scales = (axis.ticktext ?? []).flatMap((text, n) => (axis.tickvals[n] > 0 ? [amountIn(text) / axis.tickvals[n]] : []));
  if (scales.some((scale) => !(Math.abs(scale / scales[0] - 1) < 0.05))) return [];
  const values = data.filter(isDrawn).flatMap((trace) => trace[letter] ?? []).filter(isNumber);
  return values.some((value) => value > 0) ? values : [];
}

/** 1, 2, 5, 10 and so on; only the powers of ten where those would crowd. */
function roundAmounts(values) {
  const [low, high] = values.reduce(([least, most], value) => (value > 0 ? [Math.min(least, value), Math.max(most, value)] : [least, most]), [Infinity, 0]);
  const first = Math.floor(Math.log10(low));
  const decades = Array.from({ length: Math.ceil(Math.log10(high)) - first + 2 }, (_, n) => first + n);
  return decades.flatMap((power) => (decades.length > 6 ? [1] : [1, 2, 5]).map((digit) => Number(`${digit}e${power}`)));
}

function makeLog(figure, letter) {
  const { layout } = figure;
  const { range, dtick, rangemode, nticks, tickvals, ticktext, ...axis } = layout[`${letter}axis`] ?? {};
  const [round, text] = [roundAmounts(amountsAlong(figure, letter)), ticktext?.at(-1) ?? ""];
  const inOwnUnit = Math.abs(amountIn(text) / tickvals?.at(-1) - 1) < 0.05;
  const watts = (value) => (value >= 1e6 ? `${value / 1e6} MW` : value >= 1e3 ? `${value / 1e3} kW` : `${value} W`);
  if (inOwnUnit && /W$/.test(text)) Object.assign(axis, { tickvals: round, ticktext: round.map(watts) });
  else if (inOwnUnit && /\d (d|h|min|s)$/.test(text)) Object.assign(axis, { tickvals: WAITS.map(amountIn), ticktext: WAITS });
  else if (ticktext) Object.assign(axis, { tickvals, ticktext });
  else Object.assign(axis, { tickvals: round, ticktext: round.map((value) => value.toLocaleString("en", { maximumSignificantDigits: 1 }) + (axis.ticksuffix ?? "")) });
  layout[`${letter}axis`] = { ...axis, type: "log", autorange: true };
  // Plotly places an annotation by the logarithm, unlike all else.
  for (const note of layout.annotations ?? []) if ((note[`${letter}ref`] ?? letter) === letter) note[letter] = Math.log10(note[letter]);
}

/** Our colours are about equally light, so in grey each needs a dash, a hatching or a symbol of its own. */
function tellApart({ data }) {
  const colourOf = (trace) => trace.line?.color ?? trace.marker?.color;
  const coloured = data.filter((trace) => /^#/.test(colourOf(trace)) && !Array.isArray(colourOf(trace)) && !trace.marker?.pattern);
  const colours = [...new Set(coloured.map(colourOf))];
  for (const trace of coloured) {
    const pick = (...looks) => looks[colours.indexOf(colourOf(trace)) % looks.length];
    const hatching = { shape: pick("", "/", ".", "\\", "-", "x", "|", "+"), fillmode: "overlay", fgcolor: "#000000", fgopacity: 0.45, size: 6, solidity: 0.15 };
    if (trace.type === "bar") trace.marker.pattern = hatching;
    else if (trace.stackgroup) trace.fillpattern = hatching;
    else if (trace.mode?.includes("lines") && trace.line) trace.line.dash ??= pick("solid", "dash", "dot", "dashdot", "longdash", "longdashdot");
    if (trace.mode?.includes("markers") && trace.marker) trace.marker.symbol ??= pick("circle", "square", "diamond", "triangle-up", "cross", "x");
  }
}

const luma = (red, green, blue) => Math.round(0.2126 * red + 0.7152 * green + 0.0722 * blue);

async function painted(url, width, height) {
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  const canvas = Object.assign(document.createElement("canvas"), { width: width ?? image.width, height: height ?? image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas;
}

/** The colours themselves are changed, as a filter would make a PDF converter turn the figure into pixels. */
async function makeGrey(svg) {
  for (const element of svg.querySelectorAll("*")) {
    for (const attribute of element.attributes) {
      if (!["style", "fill", "stroke", "stop-color"].includes(attribute.name)) continue;
      attribute.value = attribute.value
        .replace(/(?<!url\(["']?)#([\da-f]{2})([\da-f]{2})([\da-f]{2})\b/gi, (_, ...parts) => `rgb(${parts.slice(0, 3).map((part) => parseInt(part, 16))})`)
        .replace(/(rgba?)\((\d+), ?(\d+), ?(\d+)/g, (_, kind, red, green, blue) => `${kind}(${Array(3).fill(luma(red, green, blue))}`);
    }
  }
  for (const image of svg.querySelectorAll("image")) {
    const canvas = await painted(image.href.baseVal);
    const pixels = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    for (let at = 0; at < pixels.data.length; at += 4) pixels.data.fill(luma(pixels.data[at], pixels.data[at + 1], pixels.data[at + 2]), at, at + 3);
    canvas.getContext("2d").putImageData(pixels, 0, 0);
    image.href.baseVal = canvas.toDataURL();
  }
}

// The data

function cell(value) {
  if (isNumber(value) || value == null) return value ?? "";
  return `"${plain(value).replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`; // No name may be a spreadsheet's formula.
}

function rowsOf(trace, layout) {
  const timed = layout.xaxis?.fixedrange === false;
  const series = trace.name ?? "";
  const tidy = (number) => Number(number.toFixed(4));
  if (trace.type === "heatmap") return trace.z.flatMap((values, row) => values.map((value, n) => ({ row: trace.customdata?.[row][n] ?? trace.y[row], time_s: trace.x[n], value })));
  if (trace.base && timed) {
    if (!trace.customdata) return []; // An outline repeats a bar.
    const bar = (start_s, n) => ({ series, job: trace.customdata[n], start_s, end_s: tidy(start_s + trace.x[n]), first_row: tidy(trace.y[n] - trace.width[n] / 2), end_row: tidy(trace.y[n] + trace.width[n] / 2) });
    return trace.base.map(bar);
  }
  const columns = ["x", "y", "lowerfence", "q1", "median", "mean", "q3", "upperfence", "text", "hovertext"].filter((name) => Array.isArray(trace[name]));
  const { range, tickvals, ticktext } = layout.yaxis ?? {};
  const read = (name, value) => (name === "y" && range?.[0] > range?.[1] && ticktext?.[tickvals.indexOf(value)]) || value;
  const heading = (name) => ({ x: timed ? "time_s" : "x", hovertext: "note" })[name] ?? name;
  return (trace[columns[0]] ?? []).map((_, n) => Object.fromEntries([["series", series], ...columns.map((name) => [heading(name), read(name, trace[name][n])])]));
}

function csvOf({ data, layout }) {
  const isSign = (trace) => trace.mode === "markers" && layout.meta?.drawn; // It repeats a bar of the Gantt chart.
  const rows = data.filter((trace) => isDrawn(trace) && !isSign(trace)).flatMap((trace) => rowsOf(trace, layout));
  const names = [...new Set(rows.flatMap(Object.keys))];
  const lines = rows.map((row) => names.map((name) => cell(row[name])).join());
  return [names, ...(layout.meta?.drawn ? new Set(lines) : lines)].join("\n") + "\n"; // A selected job's bars are drawn twice.
}

// The dialog

const dialog = Object.assign(document.createElement("dialog"), { className: "export-chart", ariaLabel: "Export this chart" });
dialog.innerHTML = `<div class="stack">
  <h2>Export this chart</h2>
  <div class="choices">
    <div class="field"><label for="export-width">Width (mm)</label><input id="export-width" type="number" min="40" max="500" step="any" value="170" list="export-widths" required>
      <datalist id="export-widths"><option value="85">One column</option><option value="170">Two columns</option></datalist></div>
    <div class="field"><label for="export-font">Font size (pt)</label><input id="export-font" type="number" min="4" max="36" step="any" value="8" required></div>
    <div class="field"><label for="export-log">Log axis</label><select id="export-log"><option value="">As on the page</option><option value="y">Vertical</option><option value="x">Horizontal</option></select></div>
    <label class="row"><input id="export-grey" type="checkbox">Greyscale</label>
  </div>
  <div class="preview"><img alt="The chart as it will be saved" hidden></div>
  <p class="small" role="status"></p>
  <div class="actions"><button class="button" type="button" value="">Close</button><button class="button" type="button" value="csv">Save data as CSV</button><button class="button" type="button" value="png">Save PNG</button><button class="button primary" type="button" value="svg">Save SVG</button></div>
</div>`;
const [widthField, fontField, logField, greyField, preview, status] = ["#export-width", "#export-font", "#export-log", "#export-grey", "img", "[role=status]"].map((selector) => dialog.querySelector(selector));
let chart;
let latest; // The promise of the figure that the fields describe.
let fetched = {};

/** A chart is laid out at the width that makes its text the wanted size once it is scaled to the page. */
function pixelsFor(mm, points) {
  const wide = Math.round((mm * POINTS_PER_MM * SCREEN_FONT) / points);
  return wide >= NARROW || !chart.dataset.source ? wide : Math.round((mm * POINTS_PER_MM * NARROW_FONT) / points);
}

async function build() {
  if (!widthField.validity.valid) throw new Error("Give a width from 40 to 500 mm.");
  if (!fontField.validity.valid) throw new Error("Give a font size from 4 to 36 pt.");
  const [mm, grey] = [widthField.valueAsNumber, greyField.checked];
  const width = pixelsFor(mm, fontField.valueAsNumber);
  if (width < LEAST || width > MOST) throw new Error(`The font is too ${width < LEAST ? "large" : "small"} for this width.`);
  if (fetched.width !== width) fetched = { width, figure: figureOf(chart, width) };
  const original = await fetched.figure;
  const [figure, notes] = [structuredClone(original), []];
  for (const option of logField.options) option.disabled = Boolean(option.value) && !amountsAlong(figure, option.value).length;
  if (logField.selectedOptions[0].disabled) logField.value = "";
  if (logField.value) {
    if (amountsAlong(figure, logField.value).some((value) => value <= 0)) notes.push("A log axis cannot show zero, so those values lie below it.");
    makeLog(figure, logField.value);
  }
  if (grey) tellApart(figure);
  const { height } = Object.assign(figure.layout, { paper_bgcolor: "#ffffff", font: { ...figure.layout.font, family: "Helvetica, Arial, sans-serif", color: "#000000" } });
  const text = await Plotly.toImage(figure, { format: "svg", width, height, imageDataOnly: true });
  const svg = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
  for (const [name, value] of Object.entries({ viewBox: `0 0 ${width} ${height}`, width: `${mm}mm`, height: `${((mm * height) / width).toFixed(2)}mm` })) svg.setAttribute(name, value);
  if (grey) await makeGrey(svg);
  const crowded = figure.data.some((trace) => trace.type === "image");
  if (crowded) notes.push(`There are too many bars to draw one by one, so they are an image within the SVG, and have no CSV. ${chart.dataset.source ? "Zoom in to 10,000 bars or fewer" : "Export from Rackcast itself"} for a figure that is all vector. The run's segments.csv has every bar.`);
  else if (svg.querySelector("image")) notes.push("The cells of a map are an image within the SVG; its axes and text are vector. To draw the cells yourself, save the data.");
  else notes.push("The SVG is all vector.");
  return { original, crowded, notes, mm, shape: height / width, file: new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }) };
}

async function refresh() {
  const mine = (latest = build());
  [dialog.ariaBusy, status.textContent, status.className] = [true, "Drawing…", "small muted"];
  const made = await mine.catch((error) => ({ error }));
  if (mine !== latest) return;
  URL.revokeObjectURL(preview.src);
  [dialog.ariaBusy, preview.hidden] = [false, Boolean(made.error)];
  for (const button of dialog.querySelectorAll("button:not([value=''])")) button.disabled = Boolean(made.error || (button.value === "csv" && made.crowded));
  if (made.error) {
    fetched = {};
    [status.textContent, status.className] = [made.error.message, "small errorlist"];
  } else {
    preview.src = URL.createObjectURL(made.file);
    status.textContent = `${made.mm} × ${Math.round(made.mm * made.shape)} mm. ${made.notes.join(" ")}`;
  }
}

async function save(format) {
  const made = await latest.catch(() => undefined);
  if (!made || (format === "csv" && made.crowded)) return;
  let url = URL.createObjectURL(format === "csv" ? new Blob([csvOf(made.original)], { type: "text/csv" }) : made.file);
  if (format === "png") {
    const width = Math.round((made.mm / 25.4) * DPI);
    const canvas = await painted(url, width, Math.round(width * made.shape));
    URL.revokeObjectURL(url);
    url = URL.createObjectURL(await new Promise((done) => canvas.toBlob(done)));
  }
  Object.assign(document.createElement("a"), { href: url, download: `${chart.dataset.figure ?? "chart"}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}

dialog.addEventListener("change", refresh);
dialog.addEventListener("click", ({ target, detail }) => {
  if (!target.matches("button") || detail > 1) return; // A double click saves once.
  if (target.value) save(target.value);
  else dialog.close();
});

function addButton(drawn) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: "Export…", ariaLabel: `Export: ${drawn.ariaLabel ?? "chart"}` });
  button.addEventListener("click", () => {
    [chart, fetched, logField.value, preview.hidden] = [drawn, {}, "", true];
    document.body.append(dialog);
    dialog.showModal();
    refresh();
  });
  const bar = Object.assign(document.createElement("div"), { className: "save-chart" });
  bar.append(button);
  drawn.after(bar);
}

const drawnCharts = document.querySelector("main").getElementsByClassName("js-plotly-plot");
function offerExport() {
  for (const drawn of drawnCharts) if (!drawn.nextElementSibling?.matches(".save-chart")) addButton(drawn);
}
new MutationObserver(offerExport).observe(document.body, { childList: true, subtree: true });
offerExport();
