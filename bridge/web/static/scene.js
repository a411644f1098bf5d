// The 3D view: what the planner knows. The robot is drawn as the shapes that it checks for collisions.

import { ARROWS, drawMark, drawPath } from "./cameras.js";
import { $, show } from "./dom.js";
import { Raster, place } from "./raster.js";

const HOME = { target: [0.3, 0, 0.28], distance: 1.7, azimuth: -0.9, elevation: 0.45 };
const ARM = [215, 222, 232], HAND = [120, 135, 160], HELD = [255, 92, 240], FIXTURE = [150, 130, 100], GRID = [70, 82, 100];
const POINT_SIZE = 0.006; // metres
const canvas = $("scene");
const raster = new Raster(canvas.width, canvas.height);
const eye = { ...HOME };
const shown = { scene: null, cloud: null, overlay: null, drawn: "", frame: null };

const bytes = (text) => Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
const millimetres = (text) => new Int16Array(bytes(text).buffer);

export const cloudVersion = () => shown.scene?.version ?? "";

export function showScene({ problem, cloud, ...scene }) {
  $("scene-view").classList.toggle("stale", Boolean(problem));
  if (cloud) shown.cloud = { points: millimetres(cloud.points), colours: bytes(cloud.colours) };
  if (!problem) shown.scene = scene;
  show("scene-caption", problem ?? (shown.cloud.points.length ? "3D: cloud as last fused" : "3D: no cloud yet"));
}

export function drawScene(overlay = shown.overlay) {
  shown.overlay = overlay;
  shown.frame ??= requestAnimationFrame(render);
}

// Lines 10 cm apart at the table's height, as points.
function grid(height) {
  const points = [];
  for (let line = -1000; line <= 1000; line += 100) for (let along = -1000; along <= 1000; along += 8) points.push(line, along, height, along, line, height);
  return points;
}

function outline(pen, shape, colour) {
  const corners = [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => raster.project(...place(shape, [0, 1, 2].map((axis) => (bits >> axis & 1 ? 1 : -1) * shape[12 + axis]))));
  pen.beginPath();
  corners.forEach((from, bits) => {
    for (const to of [1, 2, 4].map((bit) => corners[bits | bit]).filter((to) => from && to)) {
      pen.moveTo(from[0], from[1]);
      pen.lineTo(to[0], to[1]);
    }
  });
  Object.assign(pen, { strokeStyle: colour, lineWidth: 1.5 }).stroke();
}

function boxOf({ position, size, axes }) {
  return [...position.flatMap((value, row) => [...axes.map((axis) => axis[row]), value]), ...size.map((length) => length / 2)];
}

function render() {
  const { scene, cloud, overlay } = shown;
  const picture = JSON.stringify([scene, overlay, eye]);
  shown.frame = null;
  if (!scene || !overlay || picture === shown.drawn) return;
  shown.drawn = picture;
  raster.begin(eye);
  raster.points(grid(1000 * scene.table - 10), GRID, 0.001);
  raster.points(cloud.points, cloud.colours, POINT_SIZE);
  raster.points(millimetres(scene.attached), HELD, POINT_SIZE);
  for (const fixture of scene.fixtures) raster.roundedBox(fixture, FIXTURE);
  const isHeld = (index) => scene.parts[index] === "held object";
  scene.robot.forEach((shape, index) => isHeld(index) || raster.roundedBox(shape, /finger|gripper|camera/.test(scene.parts[index]) ? HAND : ARM));
  const pen = canvas.getContext("2d");
  const pixel = (position) => raster.project(...position)?.slice(0, 2);
  pen.putImageData(raster.image, 0, 0);
  scene.robot.forEach((shape, index) => isHeld(index) && outline(pen, shape, "#ff5cf0"));
  for (const zone of scene.keep_out) outline(pen, zone, "#ff7b72");
  for (const object of overlay.objects) outline(pen, boxOf(object), "#52c98b");
  if (overlay.path) drawPath(pen, overlay.path.map(pixel));
  for (const { id, position } of [...overlay.objects, ...overlay.marks]) if (pixel(position)) drawMark(pen, pixel(position), id, id === overlay.chosen);
}

function turn(across, down) {
  eye.azimuth -= across;
  eye.elevation = Math.max(-0.2, Math.min(Math.PI / 2, eye.elevation + down));
  drawScene();
}

function pan(across, down) {
  eye.target = eye.target.map((value, axis) => value + 0.2 * eye.distance * (down * raster.up[axis] - across * raster.right[axis]));
  drawScene();
}

function zoom(factor) {
  eye.distance = Math.max(0.2, Math.min(6, eye.distance * factor));
  drawScene();
}

canvas.title = "Drag to turn, Shift-drag to pan, scroll to zoom once clicked, double-click to reset";
canvas.onpointerdown = ({ pointerId }) => canvas.setPointerCapture(pointerId);
canvas.onpointermove = ({ buttons, shiftKey, movementX, movementY }) => buttons && shown.drawn && (shiftKey ? pan : turn)(movementX / 150, movementY / 150);
canvas.ondblclick = () => Object.assign(eye, HOME) && drawScene();
canvas.onwheel = (event) => {
  if (document.activeElement !== canvas) return; // the wheel is scrolling the page
  event.preventDefault();
  zoom(event.deltaY > 0 ? 1.1 : 1 / 1.1);
};
canvas.onkeydown = (event) => {
  if (event.key === "+" || event.key === "-") zoom(event.key === "+" ? 1 / 1.2 : 1.2);
  if (!(event.key in ARROWS) || !shown.drawn) return;
  event.preventDefault();
  (event.shiftKey ? pan : turn)(...ARROWS[event.key].map((sign) => 0.15 * sign));
};
