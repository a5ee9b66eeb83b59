"""smolagents and LangChain's deepagents, with scripted models."""

from typing import Any

from deepagents import create_deep_agent
from e2b import Sandbox
from langchain_core.language_models.fake_chat_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_e2b import E2BSandbox
from rig import Case
from smolagents import ChatMessage, CodeAgent, Model


class Frameworks(Case):
    kind = Sandbox

    def test_smolagents_finishes_a_task(self) -> None:
        steps = iter(["n = 6\nprint(n)", "final_answer({'answer': n * 7})"])

        class Scripted(Model):
            def generate(self, *_: Any, **__: Any) -> ChatMessage:
                return ChatMessage(role="assistant", content=f"<code>\n{next(steps)}\n</code>")

        with CodeAgent(tools=[], model=Scripted(), executor_type="e2b", max_steps=2) as agent:
            self.assertEqual(agent.run("Count."), {"answer": 42})

    def test_deepagents_finishes_a_task(self) -> None:
        class Scripted(FakeMessagesListChatModel):
            def bind_tools(self, *_: Any, **__: Any) -> Any:
                return self

        path = "/home/user/a.py"
        steps = [
            ("write_file", {"file_path": path, "content": "print(6 * 6)\n"}),
            ("edit_file", {"file_path": path, "old_string": "* 6", "new_string": "* 7"}),
            ("execute", {"command": "seq 50000"}),
            ("execute", {"command": "python3 a.py; tail -qn1 /large_tool_results/* | wc -l"}),
        ]
        calls = [AIMessage("", tool_calls=[{"name": a, "args": b, "id": f"c{n}"}]) for n, (a, b) in enumerate(steps)]
        model = Scripted(responses=[*calls, AIMessage("done")])
        agent = create_deep_agent(model=model, backend=E2BSandbox(sandbox=self.create()))
        messages = agent.invoke({"messages": [("user", "Count.")]})["messages"]
        self.assertIn("/large_tool_results/", messages[-4].content)
        self.assertRegex(messages[-2].content, "^42\n")
