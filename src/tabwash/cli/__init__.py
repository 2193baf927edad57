"""The command line: parse, call, print."""

import atexit
import os
import signal
import sys
import warnings
from pathlib import Path

import click

from tabwash.cli.terminal import fail, flush
from tabwash.core import process
from tabwash.core.errors import InputError, KeptFileWarning

BAD_INPUT = 2
INTERRUPTED = 130


def run() -> None:
    """The entry point of a process that does nothing else."""
    process.claim_for_command()
    status: list[int] = []
    # Registered first, it runs last.
    atexit.register(_leave, status)
    try:
        main()
    except SystemExit as stop:
        status.append(int(stop.code or 0))
        raise


def _leave(status: list[int]) -> None:
    """Taking the modules and tables apart one by one would add a twentieth to a small run."""
    if status:
        flush()
        os._exit(status[0])


def main() -> None:
    # A scheduler may give the command no streams.
    sys.stdout, sys.stderr = (stream or Path(os.devnull).open("w") for stream in (sys.stdout, sys.stderr))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        # A console that cannot show 销量 should not stop the work.
        getattr(stream, "reconfigure", lambda **_: None)(errors="backslashreplace")
    # Ends the run like Ctrl-C, so that unfinished output is cleared away.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # The command says it in its own account of the run.
    warnings.simplefilter("ignore", KeptFileWarning)
    try:
        from tabwash.cli.commands import app

        # On Windows the library would expand a glob even in quotes, and parts would arrive as single files.
        sys.exit(app(prog_name="tabwash", windows_expand_args=False, standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        sys.exit(BAD_INPUT)
    except InputError as error:
        fail(str(error), BAD_INPUT)
    except MemoryError:
        fail("There is not enough memory. Split the file into parts and use --cluster local.", BAD_INPUT)
    except (KeyboardInterrupt, click.Abort):
        fail("Interrupted.", INTERRUPTED)
