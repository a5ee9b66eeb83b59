"""Drives the official Python client through a plan, and prints what it saw. OfficialClientsTest describes both."""

import asyncio
import json
import os
import sys

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult


def server(plan):
    if "url" not in plan:
        return StdioServerParameters(command=plan["command"][0], args=plan["command"][1:], env=dict(os.environ))
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {plan['key']}"}, timeout=60, trust_env=False)
    return streamable_http_client(plan["url"], http_client=http)


def as_sent(model):
    return model.model_dump(mode="json", by_alias=True, exclude_unset=True)


async def abandon(client, plan):
    reports = []
    with anyio.CancelScope() as scope:

        async def on_progress(progress, total, message):
            reports.append(progress)
            if len(reports) == 2:
                scope.cancel()

        await client.call_tool(plan["tool"], plan["abandon"], progress_callback=on_progress)
    return reports


async def take(client, step):
    if "tool" in step:
        return as_sent(await client.call_tool(step["tool"], step["arguments"]))
    if "read" in step:
        try:
            return as_sent(await client.read_resource(step["read"]))
        except MCPError as error:
            return {"error": str(error)}
    page = await client.list_resources()
    resources = list(page.resources)
    while page.next_cursor:
        page = await client.list_resources(cursor=page.next_cursor)
        resources += page.resources
    templates = (await client.list_resource_templates()).resource_templates
    return {"resources": [as_sent(each) for each in resources], "templates": [as_sent(each) for each in templates]}


async def main(plan):
    questions = []

    async def answer(context, params):
        questions.append(params.message)
        return ElicitResult(**plan["answers"].pop(0))

    elicit = answer if "answers" in plan else None
    async with Client(server(plan), mode=plan["mode"], elicitation_callback=elicit) as client:
        seen = {"revision": client.protocol_version, "tools": [as_sent(t) for t in (await client.list_tools()).tools]}
        if "abandon" in plan:
            seen["progress"] = await abandon(client, plan)
        calls = plan.get("calls", [])
        results = await asyncio.gather(*(client.call_tool(plan["tool"], arguments) for arguments in calls))
        seen["results"] = [as_sent(result) for result in results]
        seen["steps"] = [await take(client, step) for step in plan.get("steps", [])]
    print(json.dumps({**seen, "questions": questions}))


asyncio.run(main(json.load(sys.stdin.buffer)))
