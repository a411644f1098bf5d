// The evidence chain, newest first.

import { $, describeArguments, element } from "./dom.js";

const MAX_ROWS = 300;
const list = $("chain");

function rowThatIssued(id) {
  return [...list.children].find((row) => row.ids.includes(id));
}

function citation(id) {
  const link = Object.assign(element("a", "", id), { href: "#" });
  link.onclick = (event) => {
    event.preventDefault();
    rowThatIssued(id)?.focus();
  };
  return link;
}

export function addIntent({ id, tool, client, arguments: values }) {
  const row = Object.assign(element("li"), { ids: [id], tabIndex: -1 });
  const title = element("p");
  title.append(element("strong", "", id), element("span", "status", "running"));
  title.append(element("span", "quiet", `${tool} by ${client}`));
  row.append(title, element("p", "arguments quiet", describeArguments(values)));
  list.prepend(row);
  list.children[MAX_ROWS]?.remove();
}

export function addResult({ id, status, code, message, based_on, issued }) {
  const row = rowThatIssued(id);
  if (!row) return;
  row.ids.push(...issued);
  row.dataset.status = status;
  row.querySelector(".status").textContent = status === "ok" ? status : `${status}: ${code}`;
  row.append(element("p", "", message));
  if (based_on.length) {
    const sources = element("p", "quiet", "rests on");
    for (const cited of based_on) sources.append(" ", citation(cited));
    row.append(sources);
  }
}
