import json
from pathlib import Path
from typing import Annotated

import typer

from bridge.cli.options import JsonOption


def keygen(
    file: Annotated[Path, typer.Argument(help="A new file for the private key. The public key goes in FILE.pub.")],
    as_json: JsonOption = False,
) -> None:
    """Make a key with which a cell signs its records."""
    from bridge.record.signing import KEY_VARIABLE, fingerprint, make_keys, read_public_key
    from bridge.text import printable

    private = file.expanduser()
    public = make_keys(private)
    name = fingerprint(read_public_key(public))
    if as_json:
        typer.echo(json.dumps({"private_key": str(private), "public_key": str(public), "fingerprint": name}))
        return
    typer.echo(printable(f"Private key: {private}. Keep it on the cell's computer, and name it in {KEY_VARIABLE}."))
    typer.echo(printable(f"Public key:  {public}. Give it to whoever checks the records."))
    typer.echo(f"Fingerprint: {name}")
