// Uses the types that openapi-typescript made, as a user would. The arguments are the server's URL and a key.
import createClient from "openapi-fetch";
import type { components, paths } from "./generated.js";

declare const process: { argv: string[] };

const [baseUrl, key] = process.argv.slice(2);
const client = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${key}` } });
const raw = { bodySerializer: (body: unknown) => body, headers: { "Content-Type": "application/octet-stream" } };

function expect<T>(seen: T, wanted: T): void {
  if (seen !== wanted) throw new Error(`${seen} is not ${wanted}`);
}

const cell = await client.POST("/v1/tools/execute_python", { body: { code: "6 * 7", session_id: "ts" } });
expect(cell.data?.text, "Result: 42");

const params = { path: { project: "ts", path: "a b/c.txt" } };
const written = await client.PUT("/v1/projects/{project}/files/{path}", { params, body: "é\n", ...raw });
expect(written.data?.size, 3);
expect((await client.GET("/v1/projects/{project}/files/{path}", { params, parseAs: "text" })).data, "é\n");

const edit = await client.POST("/v1/tools/file_edit", { body: { project: "ts", path: "absent", old: "a", new: "b" } });
expect(edit.error && "error" in edit.error && edit.error.error.code, "not_found");

const job: components["schemas"]["BatchJob"] = { id: 1, language: "bash", code: "echo 4", cases: [{ expected_stdout: "4" }] };
const batch = await client.POST("/v1/batch", {
  ...raw,
  body: JSON.stringify(job),
  headers: { Accept: "text/plain" },
  parseAs: "text",
});
expect(batch.response.headers.get("Content-Type")?.split(";")[0], "text/plain");
const result: components["schemas"]["BatchResult"] = JSON.parse(batch.data ?? "");
expect("verdict" in result && result.verdict, "passed");

expect((await client.GET("/v1/whoami")).data?.account, "test");
console.log("passed");
