// All text from the run goes in through textContent, so markup stays text.

export const $ = (id) => document.getElementById(id);

export function element(tag, className = "", textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

// Writing the same text again would make a screen reader say it again.
export function show(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

export function describeArguments(values) {
  const short = (_, value) => (typeof value === "number" ? Number(value.toFixed(4)) : value);
  const describe = (value) => (typeof value === "string" ? value : JSON.stringify(value, short));
  if (values === null || typeof values !== "object") return describe(values);
  return Object.entries(values).map(([name, value]) => `${name}: ${describe(value)}`).join(", ");
}
