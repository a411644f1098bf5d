// Plays the run: one position on the cell's clock chooses the frames, the call, and the values under the charts' cursor.
"use strict";

const run = JSON.parse(document.getElementById("playback").textContent);
const $ = (id) => document.getElementById(id);
const COLOURS = ["#0b62c4", "#c4620b", "#187a47", "#c42b24", "#7a3fd0", "#0b8f9c", "#7d6608"];
const now = { time: 0, frame: 0, playing: null };

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function addChart({ title, lines }) {
  const values = lines.flatMap(([, each]) => each);
  const [low, high] = values.reduce(([a, b], value) => [Math.min(a, value), Math.max(b, value)], [0, 0.1]);
  const chart = add($("charts"), "div", { className: "chart" });
  const label = add(chart, "p", { className: "quiet", textContent: `${title}, ${low.toFixed(1)} to ${high.toFixed(1)}: ` });
  const plot = chart.appendChild($("plot").content.firstElementChild.cloneNode(true));
  const blank = plot.querySelector("polyline");
  lines.forEach(([times, each], index) => {
    const line = plot.appendChild(blank.cloneNode());
    const points = times.map((time, i) => `${(1000 * time) / (run.duration || 1)},${(100 * (high - each[i])) / (high - low)}`);
    line.setAttribute("points", points.join(" "));
    line.setAttribute("stroke", COLOURS[index % COLOURS.length]);
  });
  blank.remove();
  return { lines, readout: add(label, "output") };
}

function valueAt([times, values], time) {
  const after = times.findIndex((each) => each > time);
  if (after <= 0) return values.at(after);
  const share = (time - times[after - 1]) / (times[after] - times[after - 1]);
  return values[after - 1] + share * (values[after] - values[after - 1]);
}

function showFrame({ id, time, images }) {
  for (const [camera, number] of Object.entries(images)) {
    let figure = [...$("frames").children].find((each) => each.dataset.camera === camera);
    if (!figure) {
      figure = add($("frames"), "figure");
      figure.dataset.camera = camera;
      add(figure, "img");
      add(figure, "figcaption");
    }
    const [image, caption] = figure.children;
    const source = document.querySelector(`img[data-picture="${number}"]`);
    caption.textContent = image.alt = `${id} · ${camera} · ${time.toFixed(2)} s${source ? "" : ": missing or changed"}`;
    if (source) image.src = source.src;
    else image.removeAttribute("src");
  }
}

// In lockstep several frames share one time, so stepping names the frame as well.
function seek(time, frame = null) {
  now.time = Math.max(0, Math.min(run.duration, time));
  now.frame = frame ?? Math.max(0, run.frames.findLastIndex((each) => each.time <= now.time));
  if (run.frames.length) showFrame(run.frames[now.frame]);
  const running = run.calls.findIndex((call) => call.began <= now.time && now.time < call.ended);
  const row = frame === null ? (running < 0 ? run.calls.findLastIndex((call) => call.began <= now.time) : running) : run.frames[frame].row;
  const call = $(`call-${row}`);
  $("now-call").href = `#call-${row}`;
  $("now-call").textContent = call?.querySelector(".id").textContent ?? "";
  $("now-message").textContent = call ? `${call.dataset.status}. ${call.querySelector(".message").textContent}` : "";
  $("now-time").textContent = `${now.time.toFixed(2)} of ${run.duration.toFixed(2)} s`;
  $("seek").value = now.time;
  $("cursor").style.left = `${(100 * now.time) / (run.duration || 1)}%`;
  for (const { lines, readout } of charts) readout.textContent = lines.map((line) => valueAt(line, now.time)?.toFixed(2) ?? "?").join(", ");
}

function pause() {
  cancelAnimationFrame(now.playing);
  now.playing = null;
  $("play").textContent = "Play";
}

function play() {
  let last = performance.now();
  if (now.time >= run.duration) seek(0);
  $("play").textContent = "Pause";
  (function advance() {
    const elapsed = (performance.now() - last) / 1000;
    last = performance.now();
    seek(now.time + elapsed * Number($("speed").value));
    now.playing = requestAnimationFrame(advance);
    if (now.time >= run.duration) pause();
  })();
}

function step(by) {
  const frame = Math.max(0, Math.min(run.frames.length - 1, now.frame + by));
  pause();
  if (run.frames.length) seek(run.frames[frame].time, frame);
}

const charts = run.charts.map(addChart);
$("play").onclick = () => (now.playing === null ? play() : pause());
$("earlier").onclick = () => step(-1);
$("later").onclick = () => step(1);
$("seek").oninput = () => seek(Number($("seek").value));
$("charts").onclick = ({ clientX }) => {
  const { left, width } = $("charts").getBoundingClientRect();
  seek((run.duration * (clientX - left)) / width);
};
for (const part of document.querySelectorAll(".scripted")) part.hidden = false;
seek(0, run.frames.length ? 0 : null);
