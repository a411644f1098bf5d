// The link to the server, and how old the page's news is. A browser opens six connections to a server. The state,
// the views and a command use one each, so Stop never queues.

const NAME = crypto.getRandomValues(new Uint32Array(4)).join("-");
const link = { askedAt: -Infinity, clock: null, patience: 0 };

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// The secrets leave the address bar, where a screenshot would show them, and last as long as this tab.
export function takeSecrets() {
  for (const [name, value] of new URLSearchParams(location.hash.slice(1))) sessionStorage.setItem(name, value);
  history.replaceState(null, "", location.pathname);
}

export async function ask(path, { body, ...options } = {}) {
  const headers = { "X-Operator-Key": sessionStorage.getItem("key") ?? "", "X-Page": NAME };
  if (sessionStorage.getItem("token")) headers.Authorization = `Bearer ${sessionStorage.getItem("token")}`;
  if (link.clock !== null) headers["X-Page-Clock"] = link.clock;
  const request = body ? { method: "POST", body: JSON.stringify(body) } : {};
  const response = await fetch(`api/${path}`, { headers, ...request, ...options });
  const answer = await response.json();
  if (!response.ok) throw new Refusal(response.status, answer.error);
  return answer;
}

// News is as old as the question, since an answer may have sat in a stalled link.
export async function askState(query) {
  const askedAt = performance.now();
  const state = await ask(`state?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(Math.max(2000, 2 * link.patience)) });
  Object.assign(link, { askedAt, clock: state.clock, patience: 1000 * state.patience });
  return { ...state, askedAt };
}

export const patience = () => link.patience;
export const silence = () => performance.now() - link.askedAt;
export const inTouch = () => silence() < link.patience;
