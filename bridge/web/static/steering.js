// Driving the stream by hand. The arm moves only while a control is held, and while the server keeps hearing so.

import { $, element } from "./dom.js";
import { ask } from "./link.js";

const TOOL = "operator_drive";
const SEND_MS = 80;
const AXES = [["X", "KeyS", "KeyW"], ["Y", "KeyD", "KeyA"], ["Z", "KeyF", "KeyR"], ["RX", "KeyJ", "KeyL"], ["RY", "KeyK", "KeyI"], ["RZ", "KeyE", "KeyQ"]];
const held = new Map(); // from a key or a pointer to its axis and sign
const steering = { active: false, sequence: 0, sending: false, extra: {} };

// One message at a time, so that Stop never waits for a connection.
async function send() {
  if (!steering.active || steering.sending) return;
  const axes = AXES.map((_, axis) => Math.sign([...held.values()].reduce((sum, [each, sign]) => sum + (each === axis) * sign, 0)));
  const body = { sequence: ++steering.sequence, linear: axes.slice(0, 3), angular: axes.slice(3), ...steering.extra };
  steering.sending = true;
  await ask("steer", { body, signal: AbortSignal.timeout(1000) }).catch(() => {});
  steering.sending = false;
}

function hold(source, axis, sign) {
  if (steering.active) held.set(source, [axis, sign]);
  send();
}

const letGo = (source) => held.delete(source) && send();

function addControl(label, onclick = null) {
  return $("steer").appendChild(Object.assign(element("button", "", label), { type: "button", onclick }));
}

// `start` makes the call that these controls then steer.
export function buildSteering({ opening }, start) {
  $("by-hand").onclick = () => {
    steering.extra = {};
    start(TOOL);
  };
  AXES.forEach(([name, ...keys], axis) => keys.forEach((key, side) => {
    const sign = side ? 1 : -1;
    const button = Object.assign(addControl(`${name}${side ? "+" : "−"}`), { title: `Hold this, or the key ${key.slice(3)}` });
    button.onpointerdown = (event) => event.button === 0 && hold(button, axis, sign);
    button.onpointerup = button.onpointerleave = button.onpointercancel = () => letGo(button);
    addEventListener("keydown", (event) => event.code === key && !event.repeat && !event.ctrlKey && !event.metaKey && !event.altKey && hold(key, axis, sign));
    addEventListener("keyup", (event) => event.code === key && letGo(key));
  }));
  const say = (extra) => () => Object.assign(steering.extra, extra);
  for (const [label, extra] of [["Open", { width: opening }], ["Close", { width: 0 }], ["End", { done: true }]]) {
    addControl(label, say(extra)).className = "wide";
  }
}

// Only the tab that began the call steers it.
export function renderSteering(activity, isOurs) {
  steering.active = isOurs && activity?.tool === TOOL && !activity.waiting;
  $("steering").hidden = !steering.active;
  if (!steering.active) held.clear();
}

addEventListener("blur", () => held.clear()); // the key's release would go to another window
setInterval(send, SEND_MS);
