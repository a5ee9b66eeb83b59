// Drives an official TypeScript client through a plan, and prints what it saw. OfficialClientsTest describes both.
"use strict";

const plan = JSON.parse(require("node:fs").readFileSync(0, "utf8"));

function load() {
  if (plan.client === "TYPESCRIPT_1") {
    return {
      ...require("@modelcontextprotocol/sdk/client/index.js"),
      ...require("@modelcontextprotocol/sdk/client/stdio.js"),
      ...require("@modelcontextprotocol/sdk/client/streamableHttp.js"),
      elicit: require("@modelcontextprotocol/sdk/types.js").ElicitRequestSchema,
      call: (client, params, options) => client.callTool(params, undefined, options),
    };
  }
  return {
    ...require("@modelcontextprotocol/client"),
    ...require("@modelcontextprotocol/client/stdio"),
    elicit: "elicitation/create",
    call: (client, params, options) => client.callTool(params, options),
  };
}

async function take(sdk, client, step) {
  if (step.tool) return sdk.call(client, { name: step.tool, arguments: step.arguments });
  if (step.read) return client.readResource({ uri: step.read });
  const resources = [];
  let cursor;
  do {
    const page = await client.listResources(cursor ? { cursor } : undefined);
    resources.push(...page.resources);
    cursor = page.nextCursor;
  } while (cursor);
  return { resources, templates: (await client.listResourceTemplates()).resourceTemplates };
}

async function main() {
  const sdk = load();
  const transport = plan.url
    ? new sdk.StreamableHTTPClientTransport(new URL(plan.url), {
        requestInit: { headers: { Authorization: `Bearer ${plan.key}` } },
      })
    : new sdk.StdioClientTransport({ command: plan.command[0], args: plan.command.slice(1), env: process.env });
  const seen = { progress: [], questions: [] };
  // Version 1 tells the negotiated revision to its transport alone.
  const setVersion = transport.setProtocolVersion?.bind(transport);
  transport.setProtocolVersion = (version) => {
    seen.revision = version;
    setVersion?.(version);
  };
  const client = new sdk.Client(
    { name: "test", version: "1" },
    { versionNegotiation: { mode: plan.mode }, capabilities: plan.answers ? { elicitation: {} } : {} },
  );
  if (plan.answers) {
    client.setRequestHandler(sdk.elicit, ({ params }) => {
      seen.questions.push(params.message);
      return plan.answers.shift();
    });
  }
  const call = (args, options) => sdk.call(client, { name: plan.tool, arguments: args }, options);

  await client.connect(transport);
  seen.revision = client.getNegotiatedProtocolVersion?.() ?? seen.revision;
  seen.tools = (await client.listTools()).tools;
  if (plan.abandon) {
    const abort = new AbortController();
    const onprogress = ({ progress }) => seen.progress.push(progress) === 2 && abort.abort();
    await call(plan.abandon, { signal: abort.signal, onprogress }).catch((error) => {
      if (!abort.signal.aborted) throw error;
    });
  }
  seen.results = await Promise.all((plan.calls ?? []).map((args) => call(args)));
  seen.steps = [];
  for (const step of plan.steps ?? []) {
    seen.steps.push(await take(sdk, client, step).catch((error) => ({ error: error.message })));
  }
  await client.close();
  console.log(JSON.stringify(seen));
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
