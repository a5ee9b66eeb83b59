"""ipykernel, spoken to directly. Only a benchmark's own virtual environment has it."""

from __future__ import annotations

import os
from typing import Any

PINS = ("ipykernel==7.4.0", "jupyter_client==8.10.0")


class Kernel:
    def start(self) -> None:
        from jupyter_client.manager import start_new_kernel

        with open(os.devnull, "w") as nowhere:
            self.manager, self.client = start_new_kernel(stderr=nowhere)

    def run(self, code: str) -> str:
        """What the cell printed, and then its value. Not stderr, where IPython says that its cache is full."""
        messages: list[dict[str, Any]] = []
        self.client.execute_interactive(code, output_hook=messages.append, allow_stdin=False)
        printed = [each["content"]["text"] for each in messages if each["content"].get("name") == "stdout"]
        values = [each["content"]["data"]["text/plain"] for each in messages if each["msg_type"] == "execute_result"]
        return "".join(printed + values)

    def close(self) -> None:
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)
