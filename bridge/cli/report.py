import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from bridge.cli.options import JsonOption, RunArgument
from bridge.cli.progress import progress_bar
from bridge.cli.verify import HeadOption, PublicKeyOption


def report(
    run: RunArgument,
    out: Annotated[Path | None, typer.Option(help="An .html file. Default: RUN/report.html.")] = None,
    head: HeadOption = None,
    public_key: PublicKeyOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write one HTML file with a run's timeline, images, evidence, and where it went wrong. Exits 1 if the record
    is not whole."""
    from bridge.report.page import write_page
    from bridge.report.review import review_run
    from bridge.text import printable

    review = review_run(run, head=head, public_key=public_key)
    with progress_bar("Reporting", len(review.steps)) as advance:
        written = write_page(review, out, advance)
    check, failure = review.check, review.failure
    if as_json:
        found = {"record": asdict(check), "report": str(written), "failure": failure and asdict(failure)}
        typer.echo(json.dumps(found))
    else:
        lines = [] if check.ok else [f"Record not whole: {check.message}"]
        lines += [f"{failure.headline}: {failure.reason}"] if failure else []
        typer.echo("\n".join(map(printable, [*lines, f"Report: {written}"])))
    raise typer.Exit(0 if check.ok else 1)
