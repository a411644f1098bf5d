"""A sweep's results on disk: JSON, CSV, and a page that links to each run's report."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path

import jinja2

from bridge.evaluation.results.comparison import Comparison
from bridge.evaluation.results.episodes import EpisodeResult
from bridge.evaluation.results.summary import FORMAT_VERSION, Results
from bridge.evaluation.results.tables import Table, comparison_table, tables_of
from bridge.record.output import replacing
from bridge.record.stored import load_stored
from bridge.text import printable

RESULTS, TABLE, PAGE = "results.json", "episodes.csv", "index.html"


def write_results(results: Results, folder: Path) -> None:
    with replacing(folder / TABLE, ".csv") as partial, partial.open("w", newline="", encoding="utf-8-sig") as file:
        rows = csv.writer(file)
        rows.writerow(EpisodeResult.model_fields)
        rows.writerows([_cell(value) for _, value in episode] for episode in results.episodes)
    write_page(results, folder)
    with replacing(folder / RESULTS, ".json") as partial:  # last, because it marks the sweep as complete
        partial.write_text(results.model_dump_json(indent=1), encoding="utf-8")


def load_results(folder: Path) -> Results:
    return load_stored(folder / RESULTS, FORMAT_VERSION, Results.model_validate, "is not a complete sweep")


def _cell(value: object) -> object:
    """A spreadsheet runs text that begins like a formula. An apostrophe keeps it text."""
    if isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    return f"'{printable(value)}" if value.lstrip().startswith(("=", "+", "-", "@")) else printable(value)


def write_page(results: Results, folder: Path, against: Comparison | None = None, more: Sequence[Table] = ()) -> None:
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)

    def links(episode: EpisodeResult) -> dict[str, str]:
        files = {"report": "report.html", "output": "agent.log", "journal": "journal.jsonl"}
        paths = {label: f"{episode.record}/{file}" for label, file in files.items() if episode.record}
        return {label: path for label, path in paths.items() if (folder / path).exists()}

    tables = [*more, *tables_of(results), *([comparison_table(against)] if against else [])]
    page = pages.get_template("page.html").render(results=results, tables=tables, links=links)
    with replacing(folder / PAGE, ".html") as partial:
        partial.write_text(page, encoding="utf-8")
