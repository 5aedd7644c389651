"""The handling of SIGINT (Ctrl-C) and SIGTERM in the command's process.

Until a command has work to save, a signal ends the process at once. A KeyboardInterrupt would not
do so reliably: during an import, extension modules print it or turn it into an ImportError.
"""

import os
import signal

INTERRUPTED_STATUS = 130


def exit_on_signal(*_: object) -> None:
    """End the process with the status of an interrupted command, and no traceback."""
    os._exit(INTERRUPTED_STATUS)


def install_exit_handlers() -> None:
    """Make both signals end the process, but leave SIGINT ignored in a background job."""
    signal.signal(signal.SIGTERM, exit_on_signal)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, exit_on_signal)


def enable_keyboard_interrupt() -> None:
    """Make the signals that `install_exit_handlers` took over raise KeyboardInterrupt instead."""
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(signal_number) is exit_on_signal:
            signal.signal(signal_number, signal.default_int_handler)
