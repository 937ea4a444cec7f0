"""Keeping irframe's own linear algebra on one thread, and leaving the model as many as it had.

The last digits of a solve depend on the number of BLAS threads, and a worker has fewer than its parent. Matrices as
small as ours gain nothing from more. The limit is the whole process's, so it holds while any thread wants it.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock, _limit, _wanting = threading.Lock(), ExitStack(), set[int]()


@contextmanager
def one_blas_thread(wanted: bool = True) -> Iterator[None]:
    before = _want(wanted)
    try:
        yield
    finally:
        _want(before)


def _want(wanted: bool) -> bool:
    """Returns whether this thread wanted the limit until now."""
    thread = threading.get_ident()
    with _lock:
        before = thread in _wanting
        if wanted and not _wanting:
            _limit.enter_context(_blas().limit(limits=1))
        (_wanting.add if wanted else _wanting.discard)(thread)
        if not _wanting:
            _limit.close()
    return before


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
