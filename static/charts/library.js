// Plotly is large, so pages import this without waiting for it, and go on until they have a figure to draw.

const src = new URL("../plotly/plotly.min.js", import.meta.url);
await new Promise((onload, onerror) => document.head.append(Object.assign(document.createElement("script"), { src, onload, onerror })));

const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false, showSendToCloud: false, showAxisRangeEntryBoxes: false };

/** Draws a figure of the server's, with more of a `layout`. */
export const draw = (target, figure, layout) => Plotly.react(target, figure.data, { ...figure.layout, ...layout }, CONFIG);
