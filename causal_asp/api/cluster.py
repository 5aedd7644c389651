"""The connection to a Dask cluster, which needs the optional package `distributed`."""

lazy from distributed import Client

from causal_asp.core.errors import InputError

CONNECT_TIMEOUT_SECONDS = 5.0


def connect_scheduler(address: str) -> Client:
    """Return a client of the Dask scheduler at `address`, to be closed by a `with` block.

    Raise an InputError if Dask is not installed or the scheduler cannot be reached.
    """
    try:
        return Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except ImportError:
        raise InputError(
            f"scheduler={address!r} (--scheduler) requires causal-asp[dask]."
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot connect to scheduler={address!r} (--scheduler): {error}"
        ) from error
