// The list of past runs, read anew each time that it is opened. A verdict is left to the report, which verifies it.

import { $, element, show } from "./dom.js";
import { ask } from "./link.js";

function row({ name, time, instruction, ending, report }) {
  const item = element("li");
  item.append(Object.assign(element("a", "", name), { href: report, target: "_blank", rel: "noopener noreferrer" }));
  item.append(element("span", "quiet", ` ${new Date(1000 * time).toLocaleString()} · ${ending}`), element("p", "", instruction));
  return item;
}

$("past").ontoggle = async () => {
  if (!$("past").open) return;
  try {
    const { runs } = await ask("runs", { signal: AbortSignal.timeout(10000) });
    $("runs").replaceChildren(...runs.map(row));
    show("runs-note", runs.length ? "Each name opens that run's report." : "No other run is recorded beside this one.");
  } catch (error) {
    show("runs-note", error.message);
  }
};
