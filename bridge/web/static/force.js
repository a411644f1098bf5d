// The force on the tool over the last seconds, along the axes of base_link and in all.

import { $ } from "./dom.js";

const SHOWN = 20; // seconds
const GAP = 1; // seconds without a sample, across which no line is drawn
const LINES = [
  ["x", "#ff7b72", (row) => row[1]],
  ["y", "#52c98b", (row) => row[2]],
  ["z", "#4fd2ff", (row) => row[3]],
  ["total", "#e6ebf2", (row) => Math.hypot(row[1], row[2], row[3])],
];
let rows = []; // time on the server's clock, then newtons

export const newestForce = () => rows.at(-1)?.[0] ?? 0;

export function plotForces(added, now) {
  rows = [...rows, ...added].filter(([time]) => time > now - SHOWN);
  const canvas = $("force");
  const { clientWidth: width, clientHeight: height } = canvas;
  const pen = Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio }).getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const peak = Math.max(0, ...rows.map(LINES[3][2]));
  const range = 5 * Math.ceil((peak + 1) / 5);
  const y = (force) => 18 + ((height - 20) * (range - force)) / (2 * range);
  Object.assign(pen, { font: "12px system-ui", fillStyle: "#9aa7b8" });
  for (const force of [range, 0, -range]) {
    pen.fillRect(0, y(force), width, 0.4);
    pen.fillText(`${force} N`, 2, y(force) + (force > 0 ? 13 : -3));
  }
  LINES.forEach(([name, colour, valueOf], index) => {
    Object.assign(pen, { fillStyle: colour, strokeStyle: colour }).beginPath();
    pen.fillText(index < 3 ? name : `${name}, peak ${peak.toFixed(1)} N in ${SHOWN} s`, 2 + 14 * index, 11);
    rows.forEach((row, i) => pen[row[0] - rows[i - 1]?.[0] < GAP ? "lineTo" : "moveTo"](width * (1 - (now - row[0]) / SHOWN), y(valueOf(row))));
    pen.stroke();
  });
  canvas.dataset.peak = peak.toFixed(1);
}
