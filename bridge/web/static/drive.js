// The operator's controls: what to do at a mark, jogging, and a form for any tool, built from its description.

import { $, element } from "./dom.js";

const JOG_SPEED = 0.25;
const RADIANS_PER_STEP = Math.PI / 360; // a step is a millimetre, or half a degree
const ABOVE = { offset: [0, 0, 0.1], approach: [0, 0, -1] };
const drive = { tools: {}, chosen: null, atMark: [], listed: "" };

function addButton(parent, label, className, onclick) {
  return $(parent).appendChild(Object.assign(element("button", className, label), { type: "button", onclick }));
}

// Called once, so that no button moves later. `send(path, body)` gives a command, and `complain` shows a mistake.
export function buildControls({ tools, joints, opening }, send, complain) {
  drive.tools = tools;
  const call = (tool, values) => send("act", { tool, arguments: values });
  addActions(call, opening);
  addJogging(call, send, joints);
  $("tool").append(...Object.keys(tools).map((name) => new Option(name)));
  $("tool").onchange = showForm;
  $("call").onclick = () => {
    try {
      call($("tool").value, readForm());
    } catch (error) {
      complain(error.message);
    }
  };
  showForm();
}

function addActions(call, opening) {
  const atMark = [
    ["Grasp", "grasp"],
    ["Place", "place"],
    ["Preview above", "move_to", { ...ABOVE, preview: true }],
    ["Move above", "move_to", ABOVE],
    ["Outline object", "segment"],
  ];
  for (const [label, tool, values] of atMark.filter(([, tool]) => tool in drive.tools)) {
    drive.atMark.push(addButton("actions", label, "moves", () => call(tool, { ...values, point: drive.chosen })));
  }
  if ("find" in drive.tools) addButton("actions", "Find objects", "", () => call("find", {}));
  addButton("actions", "Open fingers", "moves", () => call("gripper", { width: opening }));
}

function addJogging(call, send, joints) {
  const addPair = (name, title, jog) => {
    for (const [sign, direction] of [["−", -1], ["+", 1]]) {
      addButton("jog", `${name}${sign}`, "moves repeats", () => jog(direction * Number($("step").value))).title = title;
    }
  };
  const along = (axis, size) => [0, 1, 2].map((each) => (each === axis ? size : 0));
  const move = (values) => call("move_to", { delta: [0, 0, 0], path: "straight", speed: JOG_SPEED, ...values });
  const axes = "move_to" in drive.tools ? ["X", "Y", "Z"] : [];
  axes.forEach((name, axis) => addPair(name, `Along ${name} of base_link`, (steps) => move({ delta: along(axis, steps / 1000) })));
  if (drive.tools.move_to?.arguments.rotate) {
    axes.forEach((name, axis) => addPair(`R${name}`, `About ${name} of base_link`, (steps) => move({ rotate: along(axis, steps * RADIANS_PER_STEP) })));
  }
  joints.forEach((title, joint) => addPair(`J${joint + 1}`, title, (steps) => send("jog", { joint, angle: steps * RADIANS_PER_STEP })));
}

const takesMark = ({ cites, type }) => Boolean(cites) && cites !== "observation" && type === "string";

function showForm() {
  const tool = drive.tools[$("tool").value];
  $("about").textContent = tool.description;
  $("arguments").replaceChildren(
    ...Object.entries(tool.arguments).map(([name, argument]) => {
      const choices = argument.enum ?? (argument.type === "boolean" ? [false, true] : null);
      const input = Object.assign(element(choices ? "select" : "input"), { name, title: argument.description ?? "" });
      if (choices) input.append(new Option(`${argument.default ?? ""}`, ""), ...choices.filter((each) => each !== argument.default).map((each) => new Option(each)));
      else input.placeholder = argument.description ?? `${argument.default ?? ""}`;
      if (name === "point" && takesMark(argument)) input.value = drive.chosen ?? "";
      const label = element("label", "", argument.required ? `${name} *` : name);
      label.append(input);
      return label;
    }),
  );
}

// An empty field keeps the tool's default. A list may be typed without its brackets, and ids without quotes.
function readForm() {
  const described = drive.tools[$("tool").value].arguments;
  const filled = [...$("arguments").querySelectorAll("[name]")].filter((input) => input.value.trim());
  return Object.fromEntries(filled.map(({ name, value }) => [name, readValue(name, value.trim(), described[name].type)]));
}

function readValue(name, text, type) {
  const scalar = (word) => (Number.isFinite(Number(word)) ? Number(word) : word);
  if (type === "string") return text;
  if (type === "number" || type === "integer") return scalar(text);
  if (!/[[{"]|^(true|false)$/.test(text)) {
    const items = text.replace(/^\(|\)$/g, "").split(/[\s,;]+/).filter(Boolean).map(scalar);
    return type === "array" || items.length > 1 ? items : items[0];
  }
  try {
    const values = JSON.parse(`[${text}]`);
    return values.length === 1 ? values[0] : values;
  } catch {
    throw new Error(`Nothing was sent: ${name} is not a list such as 0.4, 0, 0.2 or [[0.4, 0, 0], [0.5, 0, 0]].`);
  }
}

export const chosenMark = () => drive.chosen;

export function chooseMark(id) {
  drive.chosen = id;
  const point = $("arguments").querySelector("[name=point]");
  if (point) point.value = id ?? "";
}

export function renderMarks(marks) {
  const ids = marks.map(({ id }) => id).reverse();
  if (drive.listed !== ids.join()) {
    drive.listed = ids.join();
    $("marks").replaceChildren();
    for (const id of ids) addButton("marks", id, "", () => chooseMark(id));
  }
  for (const button of $("marks").children) button.setAttribute("aria-pressed", button.textContent === drive.chosen);
  for (const button of drive.atMark) button.disabled = !drive.chosen;
}
