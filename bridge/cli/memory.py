import json
from pathlib import Path
from typing import Annotated

import typer

from bridge.cli.options import JsonOption
from bridge.errors import ArmbridgeError
from bridge.text import printable


def memory(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The file that --memory names.")],
    find: Annotated[str | None, typer.Option(help="List only the ten best matches for these words.")] = None,
    delete: Annotated[list[str] | None, typer.Option(help="An entry's id. Repeatable.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List what agents have remembered, with the records that it came from, or delete some of it."""
    from bridge.agent import LastingMemory

    if delete and find is not None:
        raise ArmbridgeError("--find and --delete cannot be used together")
    store = LastingMemory(file)
    entries = store.delete(delete) if delete else store.entries() if find is None else store.find(find)
    lines = []
    for entry in entries:
        lines.append(f"{'deleted ' if delete else ''}{entry.id}  {entry.saved}  {entry.text}")
        lines += [f"    from {', '.join(source.ids)} in {source.record}" for source in entry.sources]
    listed = json.dumps({"entries": [entry.model_dump() for entry in entries]})
    typer.echo(listed if as_json else "\n".join(map(printable, lines)) or "No entries.")
