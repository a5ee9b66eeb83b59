"""The OpenAI Agents SDK's E2B sandbox, with a scripted model."""

import unittest

import rig  # noqa: F401  It refuses any server but a local one.
from agents import RunConfig, Runner, set_tracing_disabled
from agents.extensions.sandbox.e2b import E2BSandboxClient, E2BSandboxClientOptions
from agents.sandbox import Manifest, SandboxAgent, SandboxRunConfig
from agents.sandbox.capabilities import Shell
from agents.sandbox.entries import File
from agents.testing.model import ScriptedModel, assistant_message, function_call

set_tracing_disabled(True)


class Agent(unittest.IsolatedAsyncioTestCase):
    async def test_it_finishes_a_task(self) -> None:
        steps = [{"cmd": "echo $(($(cat n.txt) * 7)) >answer"}, {"cmd": "echo $PWD=$(cat answer)", "tty": True}]
        calls = [[function_call("exec_command", step, call_id=str(number))] for number, step in enumerate(steps)]
        agent = SandboxAgent(
            name="counter",
            model=ScriptedModel([*calls, [assistant_message("done")]]),
            default_manifest=Manifest(entries={"n.txt": File(content=b"6")}),
            capabilities=[Shell()],
        )
        sandbox = SandboxRunConfig(client=E2BSandboxClient(), options=E2BSandboxClientOptions(sandbox_type="e2b"))
        result = await Runner.run(agent, "Count.", run_config=RunConfig(sandbox=sandbox))
        outputs = [item.output for item in result.new_items if item.type == "tool_call_output_item"]
        self.assertIn("/workspace=42", outputs[-1])
        self.assertEqual(result.final_output, "done")
