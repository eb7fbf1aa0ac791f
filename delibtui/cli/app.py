"""The `delib` command."""

import os
import sys
import warnings
from typing import Annotated

import typer

from delibtui.cli import (
    consent,
    data,
    export,
    labels,
    logs,
    merge,
    participants,
    plan,
    play,
    report,
    results,
    run,
    serve,
    setup,
)
from delibtui.cli.original import RunCommand
from delibtui.errors import InputError

BAD_INPUT = 2

app = typer.Typer(
    name="delib",
    rich_markup_mode=None,  # boxed help cuts option names short at 80 columns
    add_completion=False,
    pretty_exceptions_enable=False,  # its tracebacks can show local variables, keys among them
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(cls=RunCommand)(run.run)
for command in (
    play.view,
    play.play,
    serve.serve,
    play.fork,
    plan.plan,
    results.stats,
    report.report,
    export.export,
    results.show,
    results.runs,
    labels.annotate,
    labels.label,
    labels.agreement,
    participants.relink,
    participants.withdraw,
):
    app.command()(command)
app.add_typer(data.app, name="data")
app.command("import")(logs.import_logs)
app.command()(merge.merge)
app.command()(setup.init)
app.command()(setup.doctor)
app.command()(consent.trust)
for listed in (*app.registered_commands, *data.app.registered_commands):
    # Left to itself, the list of commands cuts a summary off at the end of the line.
    summary = " ".join((listed.callback.__doc__ or "").partition("\n\n")[0].split())
    listed.short_help = summary.partition(". ")[0].removesuffix(".") + "."


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"delib {version('delibtui')}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def delib(
    ctx: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Study how language models deliberate and negotiate.

    To start, offline: delib run menu -m bot:honest -m bot:silent

    With no command, it opens the viewer at the list of runs.
    """
    if ctx.invoked_subcommand is None:
        if play.has_terminal():
            play.view()
        else:
            print(ctx.get_help())


def _show_warning(message: Warning | str, *details: object, **more: object) -> None:
    from delibtui.cli.output import warn

    warn(str(message))


def _require_text(arguments: list[str]) -> None:
    for argument in arguments:
        try:
            argument.encode()
        except UnicodeEncodeError:
            raise InputError(
                f"The argument {argument[:60]!a} is not UTF-8 text. Set the terminal's encoding "
                "to UTF-8, or convert the file that it came from."
            ) from None


def main() -> None:
    warnings.showwarning = _show_warning
    # A file or a pipe gets UTF-8, which is what we read, whatever the locale.
    encoding = None if sys.stdout.isatty() else "utf-8"
    sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")  # type: ignore[union-attr]
    try:
        _require_text(sys.argv[1:])
        app()
    except InputError as error:
        _fail(str(error), BAD_INPUT)
    except BrokenPipeError:  # as under `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        _fail(f"{error.strerror or error}: {error.filename or ''}".rstrip(": "), BAD_INPUT)
    except Exception as error:
        import sqlite3

        from delibtui.players.functions.home import is_users
        from delibtui.players.functions.libraries import own_trace
        from delibtui.players.functions.redaction import without_keys

        if is_users(error):
            _fail(f"Your code failed:\n{without_keys(own_trace(error))}", BAD_INPUT)
        if not isinstance(error, sqlite3.DatabaseError):
            raise
        _fail(f"The database failed: {error}. What was committed is kept; mend this and rerun.", 1)


def _fail(message: str, status: int) -> None:
    from delibtui.cli.output import say

    say(f"Error: {message}", "red")
    sys.exit(status)
