// A stop counts only once the server says that the arm is at rest. Until then it is sent again, and the page warns.

import { ask, inTouch, patience } from "./link.js";

const RESEND_MS = 500;
const RESEND_RECEIVED_MS = 10000; // the server answers within 5 s, if only to say that it is unsure
// Shares of the link's patience, for the stop to arrive and for the arm to come to rest.
const TO_ARRIVE = 0.5, TO_BRAKE = 4;
let pending = null; // the stop that is not confirmed yet
let doubt = null; // what the server said of a stop that it could not confirm

export function stop(latched, onAnswer) {
  pending?.request.abort();
  pending = { pressedAt: pending?.pressedAt ?? performance.now(), latched, onAnswer, received: false, failed: pending?.failed };
  doubt = null;
  send(pending);
}

async function send(attempt) {
  const request = new AbortController();
  Object.assign(attempt, { request, sentAt: performance.now() });
  try {
    const answer = await ask("stop", { body: {}, signal: request.signal });
    if (attempt !== pending) return;
    pending = null;
    doubt = answer.status === "ok" ? null : answer.message;
    attempt.onAnswer(answer);
  } catch {
    if (!request.signal.aborted) attempt.failed = true;
  }
}

// With each new state. A newer latch shows that the stop arrived, and that the arm is braking.
export function followStop({ latched, activity, askedAt }) {
  if (!latched && !activity) doubt = null; // the operator has released it
  if (!pending) return;
  pending.received ||= latched !== null && latched !== pending.latched;
  const unanswered = askedAt - pending.sentAt > (pending.received ? RESEND_RECEIVED_MS : RESEND_MS);
  if (unanswered) {
    pending.request.abort();
    send(pending);
  }
}

export const isStopping = () => pending !== null;

export function stopWarning() {
  const overdue = pending && performance.now() - pending.pressedAt > (pending.received ? TO_BRAKE : TO_ARRIVE) * patience();
  if (!doubt && !(pending && (overdue || pending.failed || !inTouch()))) return null;
  return `Stop was not confirmed. Use the emergency stop.${doubt ? ` ${doubt}` : ""}`;
}
