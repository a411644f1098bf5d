// A control that can move the arm (class "moves") takes only a press that was meant for it.

const SETTLE_MS = 600; // longer than a double click
const seen = { situation: null, since: 0 };

// Name what the operator is being asked. For a moment after that changes, a click may still be aimed at the old one.
export function isSettled(situation) {
  if (situation !== seen.situation) Object.assign(seen, { situation, since: performance.now() });
  return performance.now() - seen.since >= SETTLE_MS;
}

function ignore(event) {
  event.preventDefault();
  event.stopPropagation();
}

// Each click on a jog button is a step, however fast they come. Elsewhere the second of a double click is a slip.
addEventListener("click", (event) => event.detail > 1 && event.target.closest(".moves:not(.repeats)") && ignore(event), true);
addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.target.closest(".moves") && ignore(event), true);
