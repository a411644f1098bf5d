"""Filling the report's template. Every value in it is escaped, and its one script is named by hash."""

import base64
import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from bridge.record.output import is_anothers, replacing
from bridge.report.failure import STAGES
from bridge.report.graph import SPINE, evidence_graph
from bridge.report.pictures import Pictures
from bridge.report.playback import playback_of
from bridge.report.review import Review, review_run
from bridge.report.steps import Aside, Step, brief, fields

OWN_MARK = "· Armbridge report</title>".encode()
REPORT, SECOND_CHOICE = "report.html", "run-report.html"


def write_report(
    run: str | Path,
    output: str | Path | None = None,
    *,
    on_call: Callable[[], None] = lambda: None,
    head: str | None = None,
    public_key: str | Path | None = None,
) -> Path:
    """Write a run's report, by default in its folder. A damaged record's report leads with the damage.

    `head` and `public_key` are as in `verify`. Only an earlier report is ever replaced.
    """
    return write_page(review_run(run, head=head, public_key=public_key), output, on_call)


def write_page(review: Review, output: str | Path | None, on_call: Callable[[], None]) -> Path:
    usual = review.record.folder / REPORT
    path = Path(output or (usual.with_name(SECOND_CHOICE) if is_anothers(usual, OWN_MARK) else usual))
    with (
        replacing(path, ".html", OWN_MARK) as partial,
        partial.open("w", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.writelines(_template().generate(_content(review, on_call)))
    return path


@cache
def _template() -> jinja2.Template:
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader("bridge.report", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.ChainableUndefined,
    )
    pages.filters.update(brief=brief, fields=fields)
    return pages.get_template("report.html")


def _content(review: Review, on_call: Callable[[], None]) -> dict[str, Any]:
    steps, start, end = review.steps, review.start, review.end
    pictures = Pictures(review.record.blobs, steps)
    script = (files("bridge.report") / "player.js").read_text(encoding="utf-8")

    def timeline() -> Iterator[Step | Aside]:
        for item in review.timeline:
            yield item
            if isinstance(item, Step):
                on_call()

    settings = {name: start.get(name) for name in ("backend", "budget", "metadata", "software", "config")}
    return {
        "name": review.record.folder.absolute().name,
        "review": review,
        "start": start,
        "end": end,
        "settings": {"used": end.get("resources"), **settings},
        "check": review.check,
        "failure": review.failure,
        "stages": STAGES,
        "steps": steps,
        "timeline": timeline(),
        "graph": evidence_graph(steps),
        "spine": SPINE,
        "pictures": pictures,
        "playback": playback_of(review.record, steps, pictures),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
