"""JIT compilation of kernels with numba, and the disk cache for their machine code.

Deadlines and the garbage collector are paused while one of these kernels compiles. Other numba
compilations in the process, such as those of a host program, are not affected.
"""
# mypy: allow-untyped-calls

import functools
import gc
import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core import caching, codegen, compiler, event, registry, types
from numba.core.runtime.nrt import rtsys
from numba.extending import lower_builtin, type_callable

from asp.deadline import STOPWATCH, Deadline

_pending_messages = [
    "Compiling the numerical kernels for this machine. "
    "This happens once and does not count towards the time limit."
]
_caches: list[Any] = []
_compiling = threading.Event()  # set while a kernel compiles, under numba's global compiler lock


@functools.cache
def _hash_sources(directory: Path) -> bytes:
    """Return the SHA-256 digest of the contents of the Python files in `directory`."""
    return hashlib.sha256(b"\0".join(map(Path.read_bytes, sorted(directory.glob("*.py"))))).digest()


class _KernelCache(caching.FunctionCache):
    """A disk cache that treats a corrupt or unwritable entry as a cache miss.

    numba checks only the file that defines a kernel, but the machine code includes its callees.
    The key therefore includes the source of the kernel's package and of this package.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Hash at import time: after a later edit, the files no longer match the loaded code.
        directories = Path(function.__code__.co_filename).parent, Path(__file__).parent
        self._source_hashes = tuple(map(_hash_sources, directories))

    @property
    def is_current(self) -> bool:
        """Whether the cache has an entry that was compiled from the current source."""
        with suppress(Exception):
            return any(key[-1] == self._source_hashes for key in self._cache_file._load_index())
        return False

    def _index_key(self, sig: Any, target: Any) -> Any:
        """Return numba's key for the signature `sig` on `target`, and the source hashes."""
        return super()._index_key(sig, target), self._source_hashes

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Return the cached code for the signature `sig`, or None. Clear a corrupt cache.

        numba's own method first imports and registers every function that it can compile. Cached
        code needs only the runtime, and a compilation registers the rest itself.
        """
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling can raise any exception
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        """Store the compile result `data` for the signature `sig`, ignoring any failure."""
        with suppress(Exception):
            super().save_overload(sig, data)


class _BitcodeLibrary(codegen.JITCodeLibrary):
    """The LLVM bitcode of a kernel that another kernel calls.

    Optimisation and code generation run once, for the outermost kernel. By default numba would
    repeat both at every level of the call graph.
    """

    def _optimize_final_module(self) -> None:
        """Skip optimisation, which runs after linking into the outermost kernel."""

    def _finalize_final_module(self) -> None:
        """Mark the library as finalised without generating machine code."""
        self._finalized = True


@functools.cache
def _compile_callee(function: Callable[..., Any], argument_types: tuple[Any, ...]) -> Any:
    """Compile `function` for `argument_types` to bitcode, and return numba's compile result."""
    target: Any = registry.cpu_target
    flags: Any = compiler.Flags()
    flags.nrt = flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.error_model = "numpy"
    contexts = target.typing_context, target.target_context
    library = _BitcodeLibrary(target.target_context.codegen(), function.__name__)
    return compiler.compile_extra(*contexts, function, argument_types, None, flags, {}, library)


@contextmanager
def _enter_compilation() -> Iterator[None]:
    """Pause all deadlines and the garbage collector for the duration of the block."""
    was_gc_enabled = gc.isenabled()
    STOPWATCH.pause()
    try:
        gc.disable()  # collection would take an eighth of the compilation time
        _compiling.set()
        yield
    finally:
        _compiling.clear()
        if was_gc_enabled:
            gc.enable()
        STOPWATCH.resume()


def jit_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Return `function` as a kernel, which numba compiles on first use and caches on disk.

    A kernel releases the GIL and takes only positional arguments. It may call kernels of its own
    package and of this package; a change to any other would not invalidate its cache.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher: Any = numba.njit(**options)(function)
    dispatcher._compiler.compile = _enter_compilation()(dispatcher._compiler.compile)
    with suppress(RuntimeError, OSError):  # no writable cache directory, or an unreadable source
        dispatcher._cache = _KernelCache(function)
        _caches.append(dispatcher._cache)

    @functools.wraps(function)
    def call_kernel(*arguments: Any) -> Any:
        return dispatcher(*arguments)

    @functools.wraps(function)
    def infer_signature(*argument_types: Any) -> Any:
        return _compile_callee(function, tuple(map(types.unliteral, argument_types))).signature

    def emit_call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = _compile_callee(function, signature.args)
        context.add_linking_libs([callee.library])
        return context.call_internal(builder, callee.fndesc, signature, values)

    type_callable(call_kernel)(lambda _: infer_signature)
    lower_builtin(call_kernel, types.VarArg(types.Any))(emit_call)
    return cast(Function, call_kernel)


def needs_compilation(package: str) -> bool:
    """Return whether the imported kernels of `package` have disk caches, none of them current."""
    caches = [cache for cache in _caches if cache._py_func.__module__.startswith(package)]
    return bool(caches) and not any(cache.is_current for cache in caches)


def announce_compilation(log_message: Callable[[str], None]) -> None:
    """Pass the compilation notice to `log_message`, at most once per process."""
    with suppress(IndexError):
        log_message(_pending_messages.pop())


class _PassListener(event.Listener):
    """The listener of `monitor_compilation`, bound to the thread that creates it."""

    def __init__(self, log_message: Callable[[str], None], deadline: Deadline) -> None:
        self._log_message, self._deadline = log_message, deadline
        self._thread_id = threading.get_ident()

    def on_start(self, _: event.Event) -> None:
        """Log the notice and check the deadline, if this pass compiles a kernel in the thread."""
        if _compiling.is_set() and threading.get_ident() == self._thread_id:
            announce_compilation(self._log_message)
            self._deadline.raise_if_expired()

    def on_end(self, _: event.Event) -> None:
        """Ignore the end of a compiler pass."""


def monitor_compilation(
    log_message: Callable[[str], None], deadline: Deadline
) -> AbstractContextManager[None]:
    """Return a context manager that monitors kernel compilation in the calling thread.

    Within it, the first compilation is reported to `log_message`, and `deadline` is checked before
    each compiler pass, so that cancelling it interrupts the compilation.
    """
    registration = event.install_listener("numba:run_pass", _PassListener(log_message, deadline))
    return cast(AbstractContextManager[None], registration)
