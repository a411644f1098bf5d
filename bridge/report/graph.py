"""The evidence graph: the calls from top to bottom, with an arc from each to whatever rests on it."""

from dataclasses import dataclass

from bridge.report.steps import Step

ROW = 30  # pixels
SPINE = 96


@dataclass(frozen=True)
class Graph:
    row_of: dict[str, int]  # every id that was issued, and the call that issued it
    arcs: list[tuple[int, int]]

    @staticmethod
    def y(row: int) -> int:
        return ROW * row + ROW // 2

    def curve(self, source: int, target: int) -> str:
        """An SVG path. Longer arcs swing wider, and none leaves the picture."""
        swing = SPINE - 1.25 * SPINE * (target - source) / (target - source + 2.5)
        start, end = self.y(source), self.y(target)
        return f"M{SPINE - 7} {start}C{swing:.0f} {start} {swing:.0f} {end} {SPINE - 9} {end}"


def evidence_graph(steps: list[Step]) -> Graph:
    row_of = {issued: step.row for step in steps for issued in [step.id, *(seen.id for seen in step.seen)]}
    # An object or a grasp has the id of the call that listed it, and a number.
    listed = {source: source.rpartition("-")[0] for step in steps for source in step.based_on if source not in row_of}
    row_of |= {source: row_of[call] for source, call in listed.items() if call in row_of}
    cited = {(row_of.get(source, step.row), step.row) for step in steps for source in step.based_on}
    return Graph(row_of, sorted((source, target) for source, target in cited if source < target))
