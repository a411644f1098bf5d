"""Tasks that are played in the cell, where calls and time that were not spent count."""

from dataclasses import dataclass

from bridge import Budget
from bridge.evaluation import Attempt, Verdict

FREE = ("finish", "stop")
WALL_SECONDS = 3600


@dataclass(frozen=True)
class Allowance:
    """So many calls, and seconds on the cell's clock. `weight` is the share of the score that thrift earns."""

    calls: int
    seconds: float
    weight: float = 0.5

    @property
    def budget(self) -> Budget:
        return Budget(calls=self.calls, seconds=self.seconds, wall_seconds=WALL_SECONDS)

    def __str__(self) -> str:
        limits = (
            f"You have {self.calls} calls, not counting finish and stop, and {self.seconds:g} s on the cell's clock, "
            "which runs only while a tool acts. A run that ends past that time scores 0."
        )
        if not self.weight:
            return limits
        return (
            f"{limits} The score is multiplied by {1 - self.weight:g} + {self.weight:g} u, where u is the mean of the "
            "unspent shares of the calls and of the time."
        )

    def spent(self, attempt: Attempt) -> tuple[int, float]:
        """Calls and seconds. Ask before the verifier lets any time pass."""
        calls = sum(call.intent["tool"] not in FREE for call in attempt.record.calls)
        return calls, round(attempt.backend.clock.now(), 3)

    def charge(self, verdict: Verdict, calls: int, seconds: float) -> Verdict:
        """The verdict, less what was spent."""
        if seconds > self.seconds:
            reason = f"it took {seconds:g} s on the cell's clock, and {self.seconds:g} s are allowed"
            return Verdict(success=False, reason=reason, stage="budget", details=verdict.details)
        unspent = (max(0.0, 1 - calls / self.calls) + 1 - seconds / self.seconds) / 2
        score = verdict.score * (1 - self.weight + self.weight * unspent)
        details = {**verdict.details, "unspent": round(unspent, 3)}
        return verdict.model_copy(update={"score": round(score, 4), "details": details})
