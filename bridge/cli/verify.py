import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from bridge.cli.options import JsonOption, RunArgument

HeadOption = Annotated[str | None, typer.Option(help="The hash that was printed when the run closed.")]
PublicKeyOption = Annotated[Path | None, typer.Option(help="The cell's public key: the record must be signed with it.")]


def verify(
    run: RunArgument, head: HeadOption = None, public_key: PublicKeyOption = None, as_json: JsonOption = False
) -> None:
    """Check that a record is whole and was closed."""
    from bridge import record
    from bridge.text import printable

    found = record.verify(run, head=head, public_key=public_key)
    if as_json:
        typer.echo(json.dumps(asdict(found)))
    elif found.ok:
        typer.echo(f"ok: {found.message}\nhead: {found.head}\n{found.origin}")
    else:
        typer.echo(f"not ok: {printable(found.message)}")
    raise typer.Exit(0 if found.ok else 1)
