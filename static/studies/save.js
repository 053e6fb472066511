// Gives every Plotly chart on the page two buttons, to save it as SVG or as PNG.

function save(chart, format) {
  // A chart is clear so that its card shows through; a file needs that colour itself.
  const paper = getComputedStyle(document.documentElement).getPropertyValue("--surface").trim();
  const layout = structuredClone({ ...chart.layout, paper_bgcolor: paper });
  const [width, height, filename] = [chart.clientWidth, chart.layout.height, chart.dataset.figure ?? "chart"];
  Plotly.downloadImage({ data: chart.data, layout }, { format, width, height, filename, scale: format === "png" ? 2 : 1 });
}

function addSaveButtons(chart) {
  const bar = Object.assign(document.createElement("div"), { className: "save-chart" });
  for (const format of ["SVG", "PNG"]) {
    const button = Object.assign(document.createElement("button"), { type: "button", textContent: format, title: `Save as ${format}` });
    button.ariaLabel = `Save as ${format}: ${chart.ariaLabel ?? "chart"}`;
    button.addEventListener("click", () => save(chart, format.toLowerCase()));
    bar.append(button);
  }
  chart.after(bar);
}

const drawnCharts = document.getElementsByClassName("js-plotly-plot");
function offerSaving() {
  for (const chart of drawnCharts) if (!chart.nextElementSibling?.matches(".save-chart")) addSaveButtons(chart);
}
new MutationObserver(offerSaving).observe(document.body, { childList: true, subtree: true });
offerSaving();
