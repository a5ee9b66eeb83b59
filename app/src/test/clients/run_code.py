"""Sends each request of a JSON list through SandboxFusion's own client, and prints what the client made of each.

Usage: run_code.py URL REQUESTS
"""

import asyncio
import json
import logging
import sys

from sandbox_fusion import RunCodeRequest, SummaryMapping, run_code, run_code_async, summary_run_code_result

SUMMARIES = SummaryMapping(
    CompileFailed="CompileFailed", CompileTimeout="CompileTimeout", RunFailed="RunFailed", RunTimeout="RunTimeout"
)


def outcome(url: str, fields: dict[str, object], awaited: bool) -> dict[str, object]:
    request = RunCodeRequest(**fields)
    try:
        if awaited:
            reply = asyncio.run(run_code_async(request, endpoint=url, max_attempts=1))
        else:
            reply = run_code(request, endpoint=url, max_attempts=1)
    except Exception as error:
        return {"raised": str(error)}
    return {**json.loads(reply.json()), "summary": summary_run_code_result(reply, SUMMARIES)}


if __name__ == "__main__":
    logging.disable()
    requests = json.loads(sys.argv[2])
    print(json.dumps([outcome(sys.argv[1], fields, index % 2 == 1) for index, fields in enumerate(requests)]))
