// An agent that works for one user of an application: node agent.mts USER TASK
//
// It gives the tools of the server at SANDBOX_URL, with SANDBOX_KEY, to the model that MODEL_URL, MODEL and MODEL_KEY
// name. It needs Node 22.18 and `npm install`.

import { Client, ProtocolError, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";

type ToolCall = { id: string; function: { name: string; arguments: string } };
type Message = { role: string; content: string | null; tool_calls?: ToolCall[]; tool_call_id?: string };

// These need no confirmation, and all that they change can be undone.
const TOOLS = ["code_execute", "file_list", "file_read"];
const MAX_TURNS = 20;
const TIMEOUT_MS = 660_000; // Longer than the longest run.

function variable(name: string): string {
  const value = process.env[name];
  if (!value) throw new Error(`Set ${name}.`);
  return value;
}

async function askModel(messages: Message[], tools: object[]): Promise<Message> {
  const reply = await fetch(`${variable("MODEL_URL")}/chat/completions`, {
    method: "POST",
    headers: { "Content-Type": "application/json", Authorization: `Bearer ${process.env.MODEL_KEY ?? "none"}` },
    body: JSON.stringify({ model: variable("MODEL"), messages, tools }),
  });
  if (!reply.ok) throw new Error(`The model answered ${reply.status}: ${await reply.text()}`);
  return ((await reply.json()) as { choices: { message: Message }[] }).choices[0].message;
}

/** A mistake of the model's comes back as text, so that it can try again. */
async function callTool(belljar: Client, { name, arguments: json }: ToolCall["function"]): Promise<string> {
  if (!TOOLS.includes(name)) return `Invalid call: there is no tool ${name}`;
  try {
    const result = await belljar.callTool({ name, arguments: JSON.parse(json) }, { timeout: TIMEOUT_MS });
    return result.content.flatMap((item) => (item.type === "text" ? [item.text] : [])).join("\n");
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof ProtocolError) return `Invalid call: ${error.message}`;
    throw error;
  }
}

async function solve(belljar: Client, task: string): Promise<string | null> {
  const tools = (await belljar.listTools()).tools
    .filter(({ name }) => TOOLS.includes(name))
    .map(({ name, description, inputSchema }) => ({
      type: "function",
      function: { name, description, parameters: inputSchema },
    }));
  const messages: Message[] = [{ role: "user", content: task }];
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const message = await askModel(messages, tools);
    if (!message.tool_calls?.length) return message.content;
    messages.push(message);
    for (const call of message.tool_calls) {
      messages.push({ role: "tool", tool_call_id: call.id, content: await callTool(belljar, call.function) });
    }
  }
  throw new Error(`No answer after ${MAX_TURNS} turns.`);
}

const [user, task] = process.argv.slice(2);
if (!task) throw new Error("Usage: node agent.mts USER TASK");

// The application names the user, whose files are private. The model has no say in that.
const headers = { Authorization: `Bearer ${variable("SANDBOX_KEY")}`, "Belljar-User": user };
const url = new URL(`${variable("SANDBOX_URL")}/mcp`);
const belljar = new Client({ name: "example-agent", version: "1.0.0" });
await belljar.connect(new StreamableHTTPClientTransport(url, { requestInit: { headers } }));
try {
  console.log(await solve(belljar, task));
} finally {
  await belljar.close();
}
