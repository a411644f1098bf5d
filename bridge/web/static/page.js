// Polls the run, says what is known of it and what is not, and sends the operator's commands.

import { isSettled } from "./aim.js";
import { draw, showPictures } from "./cameras.js";
import { addIntent, addResult } from "./chain.js";
import { $, describeArguments, show } from "./dom.js";
import { buildControls, chooseMark, chosenMark, renderMarks } from "./drive.js";
import { newestForce, plotForces } from "./force.js";
import { Refusal, ask, askState, inTouch, patience, silence, takeSecrets } from "./link.js";
import "./runs.js";
import { cloudVersion, drawScene, showScene } from "./scene.js";
import { buildSteering, renderSteering } from "./steering.js";
import { followStop, isStopping, stop, stopWarning } from "./stopping.js";

const MARKS_SHOWN = 4;
const POLL_MS = 100;
const RENDER_MS = 50;
const VIEW_TIMEOUT_MS = 10000;
const PICTURE_LIFE = 4; // times the link's patience
const page = {
  state: null,
  refusal: null, // why the server gives no state
  entries: 0,
  marks: [],
  objects: [],
  preview: null,
  lost: null, // the call that was stopped for want of its operator's page
  unsure: false, // a call's outcome is unknown, and nobody has looked since
  command: null, // the one that is waiting for its answer
  answered: null, // the stop or the proposal that this page has answered
  focused: null,
  pictures: { at: performance.now(), problem: null },
};

const hasEnded = () => Boolean(page.state?.closed || page.state?.leaving);
const isLive = () => inTouch() && !hasEnded();
const isOperating = () => isLive() && page.state.operator && !isStopping();
const canDrive = () => isOperating() && !page.state.activity && !page.command;
const situation = ({ latched, activity }) => (latched ? `stop ${latched}` : activity?.waiting ? activity.id : "");

function answer({ id, status = "ok", code, message }) {
  const cause = page.lost && id === page.lost && code === "stopped" ? " Its operator's page was out of touch." : "";
  show("answer", `${id ? `${id} ${status}${status === "ok" ? "" : ` (${code})`}: ` : ""}${message}${cause}`);
  $("answer").dataset.status = status;
}

async function send(path, body, signal) {
  const unanswered = { status: "unknown", message: "The link failed before the answer came. See Evidence for what happened." };
  const said = await ask(path, { body, signal }).catch((error) => (error instanceof Refusal ? { status: "refused", message: error.message } : unanswered));
  answer(said);
  return said;
}

async function drive(path, body) {
  if (!canDrive()) return;
  Object.assign(page, { command: new AbortController(), focused: document.activeElement });
  show("answer", "");
  render();
  const said = await send(path, body, page.command.signal);
  if (path === "mark") chooseMark(said.status === "ok" ? said.id : null);
  page.command = null;
  render();
}

async function reply(path, body) {
  page.answered = situation(page.state);
  render();
  if ((await send(path, body, AbortSignal.timeout(VIEW_TIMEOUT_MS))).status) page.answered = null; // it failed
}

function takeEntry(entry) {
  if (entry.kind === "start") show("instruction", entry.instruction ? `Task: ${describeArguments(entry.instruction)}` : "No task was given");
  if (entry.kind === "intent") addIntent(entry);
  if (entry.topic === "page_lost") page.lost = entry.id;
  if (entry.kind !== "result") return;
  addResult(entry);
  answer(entry);
  page.preview = entry.waypoints?.length ? entry.waypoints : null;
  page.unsure = entry.status === "unknown" || (page.unsure && !entry.issued.length);
  if (entry.tool === "mark_point" && entry.position) page.marks = [...page.marks, entry].slice(-MARKS_SHOWN);
  if (entry.objects) page.objects = entry.objects;
}

function status() {
  if (!page.state) return page.refusal ? "Not connected" : "Connecting";
  const { closed, leaving, activity, latched } = page.state;
  if (closed || leaving) return closed ? `The run is closed (${closed})` : "The page is closed";
  if (!inTouch()) return "Out of touch";
  if (isStopping()) return "Stopping";
  if (activity?.waiting) return `${activity.id} waits for approval`;
  if (activity) return `${activity.id}: ${activity.tool === "wait" ? "waiting" : activity.phase}`;
  return page.unsure ? "The arm's state is unknown" : latched ? "Stopped until released" : "At rest";
}

function linkWarning() {
  if (page.refusal?.status === 401) return "This tab lacks the token, so it can neither show nor stop the arm. Open the whole link that the server printed in its terminal.";
  if (page.state?.closed) return "The run has ended. The pictures are no longer live.";
  if (page.state?.leaving) return "The server has closed this page. The pictures are no longer live, and Stop no longer works here.";
  if (inTouch() || (!page.state && !page.refusal)) return null;
  const how = page.refusal instanceof Refusal ? `: ${page.refusal.message}` : page.state ? ` for ${Math.ceil(silence() / 1000)} s.` : ".";
  return `Out of touch with the bridge${how} Nothing here is live, and the arm may be moving. To stop it, use the emergency stop.`;
}

function hint() {
  if (!page.state || !isLive()) return "Driving is off.";
  if (!page.state.operator) return "You can watch and stop. To drive, approve or release a stop, open the link shown in the server's terminal.";
  const how = "Click a picture to mark a point, or tab to one and use the arrow keys and Enter.";
  return chosenMark() ? `Acting on ${chosenMark()}. ${how}` : how;
}

function renderWarnings() {
  const warning = (page.state?.closed ? null : stopWarning()) ?? linkWarning();
  show("warning", warning ?? "");
  Object.assign($("warning"), { hidden: !warning, className: page.state?.closed ? "calm" : "" });
  const age = performance.now() - page.pictures.at;
  const frozen = age > PICTURE_LIFE * patience() && `No new picture for ${Math.floor(age / 1000)} s. These are not live.`;
  const problem = (isLive() && (page.pictures.problem ?? frozen)) || "";
  show("camera-problem", problem);
  $("camera-problem").hidden = !problem;
  $("cameras").classList.toggle("stale", Boolean(problem));
}

function renderControls(state) {
  const { latched, activity } = state;
  const settled = isSettled(`${situation(state)} ${isLive()}`);
  const mayAnswer = isOperating() && page.answered !== situation(state);
  $("latch").hidden = !latched || hasEnded();
  $("approval").hidden = !activity?.waiting || hasEnded();
  $("deny").disabled = !mayAnswer;
  $("release").disabled = $("approve").disabled = !mayAnswer || !settled;
  if (activity?.waiting) {
    show("proposal", `${activity.client} asks for ${activity.tool} (${describeArguments(activity.arguments)}).`);
    show("proposal-path", `${activity.path ? "The blue line is its first path" : "It begins with the fingers"}. Approval covers the whole call.`);
  }
  $("drive").disabled = !canDrive() || Boolean(latched) || !settled;
  renderSteering(activity, isOperating() && Boolean(page.command));
  renderMarks([...page.objects, ...page.marks]);
  if (!$("drive").disabled && page.focused) { // disabling a button takes the keyboard's focus from it
    if (document.activeElement === document.body) page.focused.focus({ preventScroll: true });
    page.focused = null;
  }
}

function describeRobot({ position, gripper_width, gripping, wrench }) {
  const fingers = `${(gripper_width * 1000).toFixed(0)} mm${gripping ? ", holding" : ""}`;
  return `Tool at (${position.map((x) => x.toFixed(3)).join(", ")}) m · fingers ${fingers} · force ${Math.hypot(...wrench.slice(0, 3)).toFixed(1)} N`;
}

function render() {
  const { state } = page;
  document.body.classList.toggle("offline", !inTouch() && !hasEnded());
  document.body.classList.toggle("not-live", !isLive());
  show("status", status());
  show("hint", hint());
  renderWarnings();
  if (!state) return;
  document.body.classList.toggle("operator", state.operator);
  show("run", state.run);
  show("mode", state.supervised ? "Supervised: each motion needs approval" : state.reviewed ? "A model reviews each motion" : "Motions need no approval");
  show("robot", isLive() && state.robot ? describeRobot(state.robot) : "The robot's state is not known.");
  renderControls(state);
}

function drawViews() {
  const path = page.state?.activity?.path ?? page.preview;
  draw([...page.objects, ...page.marks], chosenMark(), path);
  drawScene({ marks: page.marks, objects: page.objects, chosen: chosenMark(), path });
}

async function refreshState() {
  const state = await askState({ first: page.entries, since: newestForce() });
  if (page.state && page.state.instance !== state.instance) return location.reload(); // another run now has this port
  if (!page.state) page.pictures.at = performance.now();
  Object.assign(page, { state, refusal: null, entries: page.entries + state.entries.length });
  state.entries.forEach(takeEntry);
  followStop(state);
  render();
  if (!document.hidden && !hasEnded()) plotForces(state.forces, state.clock);
}

function loseState(error) {
  page.refusal = error;
  if (!inTouch()) page.command?.abort(); // its connection may be dead for good
}

async function refreshViews() {
  if (!isLive()) return;
  const view = (path) => ask(path, { signal: AbortSignal.timeout(VIEW_TIMEOUT_MS) });
  if (!$("tool").length) {
    const offered = await view("tools");
    buildControls(offered, drive, (message) => answer({ status: "refused", message }));
    buildSteering(offered, (tool) => drive("act", { tool, arguments: {} }));
  }
  if (document.hidden) return;
  const askedAt = performance.now();
  try {
    await showPictures((await view("cameras")).cameras, (camera, pixel) => drive("mark", { camera, pixel }), drawViews);
    page.pictures = { at: askedAt, problem: null };
  } catch (error) {
    page.pictures.problem = error instanceof Refusal ? error.message : null;
  }
  showScene(await view(`scene?cloud=${cloudVersion()}`).catch((error) => ({ problem: error.message })));
  drawViews();
}

async function keepDoing(step, onError) {
  for (;;) {
    await step().catch(onError);
    await new Promise((resume) => setTimeout(resume, hasEnded() ? 10 * POLL_MS : POLL_MS));
  }
}

function pressStop() {
  stop(page.state?.latched ?? null, answer);
  show("answer", "");
  render();
}

$("stop").onclick = pressStop;
addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && pressStop());
addEventListener("hashchange", takeSecrets);
addEventListener("pagehide", () => ask("leave", { body: {}, keepalive: true }).catch(() => {}));
$("release").onclick = () => reply("release", { stop: page.state.latched });
$("approve").onclick = () => reply("answer", { call: page.state.activity.id, approve: true });
$("deny").onclick = () => reply("answer", { call: page.state.activity.id, approve: false });
takeSecrets();
keepDoing(refreshState, loseState);
keepDoing(refreshViews, (error) => (page.pictures.problem = error.message));
setInterval(render, RENDER_MS);
