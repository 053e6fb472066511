// Draws the server's figures. Plotly is large, so it loads only once there is something to draw.

import { $, element } from "./page.js";

const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false, showSendToCloud: false };
const drawn = new Map();
let library;

export const dark = matchMedia("(prefers-color-scheme: dark)");

/** Each figure goes into the element `prefix-name`; one that is missing hides its element. */
export async function plot(prefix, names, figures, width) {
  await (library ??= new Promise((onload) => document.head.append(Object.assign(element("script"), { src: $("workbench").dataset.plotly, onload }))));
  for (const name of names) {
    const [target, figure] = [$(`${prefix}-${name}`), figures[name]];
    target.hidden = !figure;
    // Drawing costs as much as simulating, and many edits leave one of the figures as it was.
    const text = JSON.stringify([figure, width]);
    if (drawn.get(target) === text) continue;
    drawn.set(target, text);
    if (figure) await Plotly.react(target, figure.data, { ...figure.layout, width, dragmode: false }, CONFIG);
  }
}
