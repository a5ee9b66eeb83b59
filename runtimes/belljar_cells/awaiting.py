"""Runs the cells that await, on one event loop that lasts from call to call."""

from __future__ import annotations

from _signal import set_wakeup_fd  # type: ignore[import-not-found]

from belljar_cells import imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Coroutine
    from typing import Any


class _Loop:
    def __init__(self) -> None:
        self._loop: Any = None

    def run(self, cell: Coroutine[object, object, object]) -> None:
        if self._loop is None or self._loop.is_closed():
            self._open()
        # asyncio.run() in another cell unsets it.
        self._asyncio.set_event_loop(self._loop)
        task = self._loop.create_task(self._outcome_of(cell))
        try:
            error, context = self._loop.run_until_complete(task)
        finally:
            # If another task has ended the call, the rest of this cell must not run in a later one.
            task.cancel()
        # A task has a copy of the context, where such things as the precision of decimals are kept.
        for variable, value in context.items():
            variable.set(value)
        if error is not None:
            try:
                raise error
            finally:
                del error, task

    def revive(self) -> None:
        """A snapshot has no threads and no sockets. A new loop would do, but tasks and queues belong to this one."""
        if self._loop is None or self._loop.is_closed():
            return
        self._loop._default_executor = None
        with imports.StandardLibrary():
            self._loop._close_self_pipe()
            self._loop._make_self_pipe()
        if self._loop._signal_handlers:
            set_wakeup_fd(self._loop._csock.fileno())

    async def _outcome_of(self, cell: Coroutine[object, object, object]) -> tuple[BaseException | None, Any]:
        try:
            await cell
        except BaseException as error:
            return error, self._copy_context()
        return None, self._copy_context()

    def _open(self) -> None:
        with imports.StandardLibrary():
            import asyncio
            import contextvars
            import selectors

            self._asyncio, self._copy_context = asyncio, contextvars.copy_context
            # Not epoll, whose set lies in the kernel, where a snapshot cannot keep it.
            self._loop = asyncio.SelectorEventLoop(selectors.PollSelector())
            # The first time, this imports too.
            asyncio.set_event_loop(self._loop)


loop = _Loop()
