from benchmarks.results import Result
from benchmarks.tables import column, grid, share, table

COMMANDS = {
    "bin_heaped": "bin_clearing --heaped --sensors field --count 6",
    "bin_one_layer": "bin_clearing --count 4",
}


def _totals(result: Result) -> list[float]:
    return [sum(column(result.cases, key)) for key in ("cleared", "parts", "robot_time", "wall_time")]


@table("bin_heaped")
def heaped_bin_rate(result: Result) -> str:
    cleared, _, robot, wall = _totals(result)
    return f"{60 * cleared / (robot + wall):.1f}"


@table("bin_heaped", "bin_one_layer")
def bin_clearing(heaped: Result, one_layer: Result) -> str:
    def row(title: str, result: Result) -> list[str]:
        cleared, parts, robot, wall = _totals(result)
        return [
            title,
            share(int(cleared), int(parts)),
            heaped_bin_rate(result),
            f"{60 * cleared / robot:.1f}",
            f"{wall / parts:.1f} s",
        ]

    heads = ["Parts", "Cleared", "A minute", "By robot time alone", "Wall time a part"]
    return grid(heads, [row("Heaped, `field` sensors", heaped), row("In one layer, `realistic` sensors", one_layer)])
