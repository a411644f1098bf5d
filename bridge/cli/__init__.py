"""The `armbridge` command. Subcommands come from the entry point group `armbridge.commands`.

`--help` imports every command's module, so those import anything heavy inside their functions.
"""

import atexit
import gc
import io
import sys
from typing import Any, NoReturn

import typer

from bridge import __version__, plugins
from bridge.errors import ArmbridgeError
from bridge.text import printable

_UsageError: Any = typer.BadParameter.__base__  # click's, or that of the copy inside typer


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"armbridge {__version__}")
        raise typer.Exit


def _armbridge(
    version: bool = typer.Option(False, "--version", callback=_show_version, is_eager=True, help="Show the version."),
) -> None:
    """One checked, recorded tool contract between an AI agent and a robot arm."""


def build_app(only: str | None = None) -> typer.Typer:
    """`only` is the first word of a command line. What that word cannot lead to is left out, to start sooner."""
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_armbridge)
    commands = plugins.available("commands")
    for name in [str(only)] if only in commands else sorted(commands):
        command = commands[name].load()
        summary = " ".join((command.__doc__ or "").split()).partition(". ")[0].removesuffix(".") + "."
        app.command(name, short_help=summary)(command if only not in ("--help", "--version") else lambda: None)
    return app


def main(arguments: list[str] | None = None) -> NoReturn:
    """A user's mistake ends in one line: with status 2 if the command line cannot be read, and otherwise 1."""
    atexit.register(gc.freeze)  # or Python would spend a third of a second on collecting what it is about to drop
    arguments = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an agent's emoji must not end a command on a narrow terminal
    try:
        sys.exit(build_app(arguments[0])(arguments, prog_name="armbridge", standalone_mode=False) or 0)
    except ArmbridgeError as error:
        _fail(str(error), 1)
    except typer.Abort:
        _fail("aborted", 1)
    except _UsageError as error:
        command = error.ctx.command_path if error.ctx else "armbridge"
        _fail(f"{' '.join(error.format_message().split()).rstrip('.')}. See `{command} --help`", 2)


def _fail(message: str, status: int) -> NoReturn:
    typer.echo(f"armbridge: {printable(message)}", err=True)
    sys.exit(status)
