"""The entry point of the `causal-asp` command. It handles signals before it imports the rest."""

import gc
import os

from causal_asp.cli.signals import exit_on_signal, install_exit_handlers
lazy from causal_asp.cli.app import run_cli, run_process

__all__ = ["main", "run_cli"]


def main() -> None:
    """Run the command in `sys.argv`, and end the process with its exit status."""
    install_exit_handlers()
    gc.set_threshold(20_000)  # at the default, imports trigger full collections that free nothing
    try:
        # The search may have left a thread in native code, which a normal exit would wait for.
        os._exit(run_process())
    except KeyboardInterrupt:
        exit_on_signal()
