"""Long work that Ctrl-C can stop.

Python handles a signal only between the bytecodes of its main thread. So native code runs on
another thread, while its caller waits in Python.
"""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

T = TypeVar("T")
U = TypeVar("U")

POLL_SECONDS = 0.05
# As in the tools: parsers and analyses recurse along chains of values.
_STACK_BYTES = 120 << 20
_stack_lock = threading.Lock()
_stop_request: ContextVar[threading.Event | None] = ContextVar("stop_request", default=None)


def check_for_stop() -> None:
    """Passes an interrupt on to the threads of `run_parallel`, which get no signals."""
    request = _stop_request.get()
    if request and request.is_set():
        raise CancelledError


class _Job(Generic[T]):
    def __init__(self, work: Callable[[], T]) -> None:
        self.work = work
        self.result: T
        self.error: BaseException | None = None
        # Whichever of the worker and an interrupted caller takes this decides if the job starts.
        self.start = threading.Lock()
        self.is_done = False
        self.running = threading.Lock()
        self.running.acquire()

    def run(self) -> None:
        try:
            if self.start.acquire(blocking=False):
                self.result = self.work()
        except BaseException as error:
            self.error = error

    def wait(self) -> bool:
        return self.is_done or self.running.acquire(timeout=POLL_SECONDS)


# The inboxes of workers with no job. Starting a thread would take longer than a small launch.
_idle: list["SimpleQueue[_Job[Any]]"] = []
os.register_at_fork(after_in_child=_idle.clear)


def _serve(inbox: "SimpleQueue[_Job[Any]]") -> None:
    while True:
        job = inbox.get()
        job.run()
        _idle.append(inbox)
        job.is_done = True
        job.running.release()
        del job


def _find_worker() -> "SimpleQueue[_Job[Any]]":
    with contextlib.suppress(IndexError):
        return _idle.pop()
    inbox: SimpleQueue[_Job[Any]] = SimpleQueue()
    with _stack_lock:
        previous = threading.stack_size(_STACK_BYTES)
        try:
            threading.Thread(target=_serve, args=[inbox], name="pto", daemon=True).start()
        finally:
            threading.stack_size(previous)
    return inbox


def run_native(work: Callable[[], T], cancel: Callable[[], None] | None = None) -> T:
    """Returns `work()`. An interrupt calls `cancel` and waits, or leaves the work to end alone."""
    job = _Job(work)
    try:
        _find_worker().put(job)
        while not job.wait():
            check_for_stop()
    except BaseException:
        if not job.start.acquire(blocking=False) and cancel:
            cancel()
            while not job.wait():
                pass
        raise
    if job.error:
        raise job.error
    return job.result


@contextlib.contextmanager
def run_parallel(work: Callable[[T], U], items: Sequence[T], threads: int) -> Iterator[Iterator[U]]:
    """Gives the results in order. Leaving the context stops the work that is left."""
    request = threading.Event()
    pool = ThreadPoolExecutor(threads, "pto", _stop_request.set, (request,))
    try:
        yield pool.map(work, items)
    finally:
        request.set()
        pool.shutdown(cancel_futures=True)
