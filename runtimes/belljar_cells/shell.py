"""Gives full mode IPython's syntax, magics and display, where the image has IPython.

Cells are still compiled and run as in restricted mode. The shell exists once IPython has been imported: by the
template, by the code, or for a cell that needs it. So a session of plain Python does not wait for it.
"""

from __future__ import annotations

import atexit
import builtins
import os
import re
import sys

from belljar_runtime import sitecustomize

from belljar_cells import imports

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from belljar_cells.showing import Screen

# Jupyter takes these for commands, though they are valid Python.
BARE_COMMAND = re.compile(r"(ls( -\w+)?|pwd)\s*")
NO_IPYTHON = (
    "Lines that begin with ! or % need IPython, which this image lacks. Use plain Python, with subprocess for commands."
    " %help lists the session's own commands."
)


class UsageError(Exception):
    """Named as IPython's."""

    __module__ = "builtins"


class Shell:
    def __init__(self, main: ModuleType, screen: Screen) -> None:
        self._main = main
        self._screen = screen
        self._shell: Any = None
        self._awaited = False
        self._cell: Any = None

    def before(self, text: str) -> None:
        if not self._awaited:
            self._awaited = True
            sitecustomize.after_import("IPython", self._create)
            if not self._shell:
                vars(builtins)["display"] = self._display
        if "get_ipython" in text:
            self._start()
        if self._shell:
            self._cell = self._shell.begin_cell(text)

    def after(self) -> BaseException | None:
        """Returns an error that a magic has caught and passed to IPython for showing."""
        cell, self._cell = self._cell, None
        return self._shell.end_cell(cell) if self._shell else None

    def translate(self, text: str, error: SyntaxError | None) -> str:
        """Turns IPython's syntax into Python. Raises the error if there is none of it."""
        if self._start():
            with imports.StandardLibrary():
                python = self._shell.transform_cell(text)
            if not error or python.strip("\n") != text.strip("\n"):
                return str(python)
        elif error and (error.text or "").lstrip().startswith(("!", "%")):
            raise UsageError(NO_IPYTHON) from None
        if error:
            raise error
        return text

    def _display(self, *values: object, **options: object) -> object:
        if self._start():
            return sys.modules["IPython.display"].display(*values, **options)
        self._screen.display(*values)
        return None

    def _start(self) -> bool:
        if not self._shell:
            with imports.StandardLibrary():
                try:
                    ipython = __import__("IPython")
                except ImportError:
                    return False
            self._create(ipython)
        return True

    def _create(self, _: object) -> None:
        if not self._shell:
            with imports.StandardLibrary():
                self._shell = _new_shell(self._main, self._screen)


def _new_shell(main: ModuleType, screen: Screen) -> Any:
    # Libraries.java has these imported beforehand.
    import shutil
    import subprocess
    from shlex import quote

    import IPython.core.magics.execution
    import IPython.display
    from IPython.core import compilerop, displayhook, displaypub, interactiveshell
    from traitlets.config import Config

    class Compiler(compilerop.CachingCompiler):  # type: ignore[misc]
        """Lets a traceback show the lines under %%time."""

        def ast_parse(self, source: str, *arguments: Any, **options: Any) -> Any:
            self.parsed = source
            return super().ast_parse(source, *arguments, **options)

        def __call__(self, tree: Any, filename: str, *arguments: Any, **options: Any) -> Any:
            known = self.cache(self.parsed) if filename.startswith("<timed ") else filename
            return super().__call__(tree, known, *arguments, **options)

    class Publisher(displaypub.DisplayPublisher):  # type: ignore[misc]
        def publish(self, data: dict[str, Any], *_: object, **__: object) -> None:
            screen.publish(data)

        def clear_output(self, wait: bool = False) -> None:
            """What has been sent cannot be taken back."""

    class Hook(displayhook.DisplayHook):  # type: ignore[misc]
        """For the cells that a magic runs."""

        def __call__(self, result: object = None) -> None:
            if result is not None:
                IPython.display.display(result)

    class Notebook(interactiveshell.InteractiveShell):  # type: ignore[misc]
        failure: BaseException | None = None

        def init_user_ns(self) -> None:
            """No In and Out, which would keep every result alive. They would also pass for variables."""
            self.user_ns.setdefault("_dh", [os.getcwd()])

        def init_sys_modules(self) -> None:
            """__main__ is in place."""

        def init_virtualenv(self) -> None:
            """So is sys.path."""

        def enable_gui(self, gui: object = None) -> None:
            """There is no screen."""

        def enable_matplotlib(self, gui: object = None) -> tuple[None, str]:
            """Figures are inline with any backend: see belljar_figures.py."""
            return None, "inline"

        def ask_exit(self) -> None:
            raise SystemExit

        def showtraceback(self, exc_tuple: Any = None, *_: object, **__: object) -> None:
            self.failure = self.failure or (exc_tuple or sys.exc_info())[1]

        def showsyntaxerror(self, *_: object, **__: object) -> None:
            self.showtraceback()

        showindentationerror = showsyntaxerror

        def system(self, command: str) -> None:
            """With no terminal, so that there are no colours, pagers or carriage returns."""
            sys.stdout.flush()
            captured = None if sys.stdout is sys.__stdout__ else subprocess.PIPE
            ran = subprocess.run(
                [os.environ["SHELL"], "-c", self.var_expand(command, depth=1)],
                stdin=subprocess.DEVNULL,
                stdout=captured,
                stderr=captured and subprocess.STDOUT,
                check=False,
            )
            if captured:
                sys.stdout.write(ran.stdout.decode(errors="replace"))
            self.user_ns["_exit_code"] = ran.returncode

        def begin_cell(self, text: str) -> Any:
            self.init_user_ns()
            self.failure = None
            cell = interactiveshell.ExecutionInfo(text, False, False, True, None)
            self.events.trigger("pre_execute")
            self.events.trigger("pre_run_cell", cell)
            return cell

        def end_cell(self, cell: Any) -> BaseException | None:
            self.events.trigger("post_execute")
            if cell:
                self.events.trigger("post_run_cell", interactiveshell.ExecutionResult(cell))
            # %%bash leaves a thread and sockets, which would not survive a rollback.
            scripts = self.magics_manager.registry.get("ScriptMagics")
            if getattr(scripts, "_event_loop_finalizer", None) and not scripts.bg_processes:
                scripts._event_loop_finalizer()
                scripts.event_loop = scripts._event_loop_finalizer = None
            failure, self.failure = self.failure, None
            return failure

    os.environ.setdefault("SHELL", shutil.which("bash") or "/bin/sh")
    folder = f"{sitecustomize.FOLDER}/ipython"
    os.makedirs(folder, exist_ok=True)
    variables = dict(vars(main))
    shell = Notebook.instance(
        user_module=main,
        ipython_dir=folder,
        config=Config(HistoryManager={"enabled": False}),
        cache_size=0,
        colors="nocolor",
        compiler_class=Compiler,
        display_pub_class=Publisher,
        displayhook_class=Hook,
    )
    # Its display hook has set these.
    for name in ("_", "__", "___"):
        vars(main).pop(name, None)
    vars(main).update(variables)
    # It would empty the namespace before ending.py has.
    atexit.unregister(shell.atexit_operations)
    vars(builtins)["get_ipython"] = shell.get_ipython
    shell.set_hook("show_in_pager", lambda _, data, **__: print(data["text/plain"] if type(data) is dict else data))
    # IPython's own goes on to advise a restart of the kernel.
    shell.register_magic_function(lambda line: shell.system(f"{quote(sys.executable)} -m pip {line}"), "line", "pip")
    format_anything = shell.display_formatter.format

    def format_unless_picture(value: object, **options: Any) -> Any:
        if screen.show_picture(value):
            return {}, {}
        earlier, shell.failure = shell.failure, None
        try:
            return format_anything(value, **options)
        finally:
            failure, shell.failure = shell.failure, earlier
            if failure:
                screen.warn_of_failure(value, failure)

    shell.display_formatter.format = format_unless_picture
    screen.bundle_of = lambda value: format_unless_picture(value, exclude=["text/plain"])[0]
    return shell
