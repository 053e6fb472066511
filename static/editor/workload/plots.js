// Draws the server's figures. Plotly is large, so it loads only once there is something to draw.

import { $, element } from "./page.js";

const CONFIG = { displayModeBar: false, doubleClick: false, showTips: false, showSendToCloud: false };
let library;

export const dark = matchMedia("(prefers-color-scheme: dark)");

/** With no figure, the element is hidden. */
export async function plot(target, figure, width) {
  await (library ??= new Promise((onload) => document.head.append(Object.assign(element("script"), { src: $("workbench").dataset.plotly, onload }))));
  target.hidden = !figure;
  if (figure) await Plotly.react(target, figure.data, { ...figure.layout, width, dragmode: false }, CONFIG);
}
