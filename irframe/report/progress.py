"""A progress bar on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_PATIENCE = 0.5  # seconds before the bar appears, so that quick work shows and imports nothing


@contextmanager
def progress_bar(noun: str, total: int | None, shown: bool | None = None) -> Iterator[Callable[[int], None]]:
    """Give a function that counts work done. If `shown` is None, the bar appears in terminals and notebooks."""
    if shown is None:
        shown = bool(sys.stderr and sys.stderr.isatty()) or "ipykernel" in sys.modules
    started, done = time.monotonic(), 0
    bar: Any = None
    with ExitStack() as stack:

        def advance(count: int) -> None:
            nonlocal bar, done
            done += count
            if shown and bar is None and time.monotonic() - started > _PATIENCE:
                bar = stack.enter_context(_bar(noun, total))
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)

        yield advance


def _bar(noun: str, total: int | None) -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

    bar = Progress(
        BarColumn(),
        TextColumn("{task.completed:,}" + (f" of {total:,}" if total else "") + " {task.description}"),
        TimeRemainingColumn() if total else TimeElapsedColumn(),
        console=Console(stderr=True, force_jupyter=False),
        transient=True,
        redirect_stdout=False,
    )
    bar.add_task(noun, total=total)
    return bar
