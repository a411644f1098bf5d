// The live pictures, with marks and the planned path drawn on them.

import { $, element } from "./dom.js";

export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STRIDE = 10; // pixels for each press of an arrow key; one with Shift
const views = new Map();

export async function showPictures(cameras, onMark, redraw) {
  for (const [name, camera] of Object.entries(cameras)) {
    const image = Object.assign(new Image(), { src: `data:image/jpeg;base64,${camera.jpeg}` });
    await image.decode();
    views.set(name, Object.assign(views.get(name) ?? addView(name, camera.size, onMark, redraw), { image, projection: camera.projection }));
  }
}

function addView(name, [width, height], onMark, redraw) {
  const canvas = Object.assign(element("canvas"), { width, height, tabIndex: 0, onfocus: redraw, onblur: redraw });
  const view = { canvas, cursor: [width >> 1, height >> 1] };
  const inside = (pixel) => pixel.map((value, axis) => Math.max(0, Math.min([width, height][axis] - 1, Math.floor(value))));
  canvas.dataset.camera = name;
  canvas.setAttribute("role", "application");
  canvas.setAttribute("aria-label", `Camera ${name}. Arrow keys move the cursor, and Enter marks a point.`);
  canvas.onclick = ({ clientX, clientY }) => {
    const box = canvas.getBoundingClientRect();
    view.cursor = inside([(width * (clientX - box.left)) / box.width, (height * (clientY - box.top)) / box.height]);
    onMark(name, view.cursor);
  };
  canvas.onkeydown = (event) => {
    if (event.key === "Enter" && !event.repeat) onMark(name, view.cursor);
    if (!(event.key in ARROWS)) return;
    event.preventDefault();
    view.cursor = inside(view.cursor.map((value, axis) => value + ARROWS[event.key][axis] * (event.shiftKey ? 1 : STRIDE)));
    redraw();
  };
  const figure = element("figure");
  const caption = element("figcaption");
  const enlarge = caption.appendChild(Object.assign(element("button", "", name), { type: "button", title: "Larger or smaller" }));
  enlarge.onclick = () => enlarge.setAttribute("aria-pressed", figure.classList.toggle("large"));
  figure.append(canvas, caption);
  $("cameras").append(figure);
  return view;
}

// Canvas coordinates of a position in base_link, or null behind the camera. Pixel centres lie at halves.
function project(projection, [x, y, z]) {
  const [u, v, depth] = projection.map((row) => row[0] * x + row[1] * y + row[2] * z + row[3]);
  return depth > 0.01 ? [u / depth + 0.5, v / depth + 0.5] : null;
}

function strokeOutlined(pen, colour) {
  for (const [strokeStyle, lineWidth] of [["#000", 6], [colour, 3]]) {
    Object.assign(pen, { strokeStyle, lineWidth, lineJoin: "round" }).stroke();
  }
}

export function drawPath(pen, points) {
  pen.beginPath();
  points.forEach((point, index) => point && (points[index - 1] ? pen.lineTo(...point) : pen.moveTo(...point)));
  if (points.at(-1)) pen.rect(points.at(-1)[0] - 4, points.at(-1)[1] - 4, 8, 8);
  strokeOutlined(pen, "#4fd2ff");
}

export function drawMark(pen, [u, v], label, isChosen) {
  const colour = isChosen ? "#ff5cf0" : "#fff";
  pen.beginPath();
  pen.arc(u, v, 8, 0, 2 * Math.PI);
  strokeOutlined(pen, colour);
  Object.assign(pen, { font: "bold 16px system-ui", strokeStyle: "#000", fillStyle: colour });
  pen.strokeText(label, u + 14, v - 8);
  pen.fillText(label, u + 14, v - 8);
}

function drawCursor(pen, [u, v]) {
  pen.beginPath();
  for (const [across, down] of Object.values(ARROWS)) {
    pen.moveTo(u + 0.5 + 6 * across, v + 0.5 + 6 * down);
    pen.lineTo(u + 0.5 + 20 * across, v + 0.5 + 20 * down);
  }
  strokeOutlined(pen, "#f0b849");
}

export function draw(marks, chosen, path) {
  for (const { canvas, image, projection, cursor } of views.values()) {
    const pen = canvas.getContext("2d");
    pen.drawImage(image, 0, 0);
    if (path) drawPath(pen, path.map((position) => project(projection, position)));
    for (const { id, position } of marks) {
      const point = project(projection, position);
      if (point) drawMark(pen, point, id, id === chosen);
    }
    if (canvas.matches(":focus-visible")) drawCursor(pen, cursor);
  }
}
