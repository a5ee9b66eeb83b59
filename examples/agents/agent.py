"""An agent that works on a folder: python agent.py FOLDER TASK

It starts `belljar mcp`, and gives its tools to the model that MODEL_URL, MODEL and MODEL_KEY name.
Take its last change back with `belljar files undo --project FOLDER`. It needs `pip install mcp`.
"""

import asyncio
import json
import os
import sys
import urllib.request
from typing import Any

from mcp import Client, MCPError, StdioServerParameters

Json = dict[str, Any]

# These need no confirmation, and all that they change can be undone.
TOOLS = "code_execute,file_list,file_read"
MAX_TURNS = 20


def ask_model(messages: list[Json], tools: list[Json]) -> Json:
    request = urllib.request.Request(
        os.environ["MODEL_URL"] + "/chat/completions",
        json.dumps({"model": os.environ["MODEL"], "messages": messages, "tools": tools}).encode(),
        {"Content-Type": "application/json", "Authorization": "Bearer " + os.environ.get("MODEL_KEY", "none")},
    )
    with urllib.request.urlopen(request, timeout=600) as reply:
        message: Json = json.load(reply)["choices"][0]["message"]
    return message


async def call_tool(belljar: Client, function: Json) -> str:
    """A mistake of the model's comes back as text, so that it can try again."""
    try:
        result = await belljar.call_tool(function["name"], json.loads(function["arguments"]))
    except (ValueError, MCPError) as error:
        return f"Invalid call: {error}"
    return "\n".join(item.text for item in result.content if item.type == "text")


async def solve(folder: str, task: str) -> str:
    arguments = ["mcp", "--project", folder, "--tools", TOOLS]
    async with Client(StdioServerParameters(command="belljar", args=arguments, env=dict(os.environ))) as belljar:
        tools = [
            {
                "type": "function",
                "function": {"name": t.name, "description": t.description, "parameters": t.input_schema},
            }
            for t in (await belljar.list_tools()).tools
        ]
        messages: list[Json] = [{"role": "user", "content": task}]
        for _ in range(MAX_TURNS):
            message = await asyncio.to_thread(ask_model, messages, tools)
            if not message.get("tool_calls"):
                return str(message["content"])
            messages.append(message)
            for call in message["tool_calls"]:
                text = await call_tool(belljar, call["function"])
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": text})
    sys.exit(f"No answer after {MAX_TURNS} turns.")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(asyncio.run(solve(sys.argv[1], sys.argv[2])))
