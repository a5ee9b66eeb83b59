"""Uses the package that openapi-python-client made, as a user would. The arguments are the server's URL and a key."""

import json
import sys
from io import BytesIO

from generated import AuthenticatedClient, models
from generated.api.default import (
    code_execute,
    describe_file,
    download_file,
    execute_python,
    file_edit,
    file_list,
    grade_batch,
    list_runs,
    list_tools,
    upload_file,
    whoami,
)
from generated.types import File

client = AuthenticatedClient(base_url=sys.argv[1], token=sys.argv[2], httpx_args={"trust_env": False})
content = b"\xff\0 one"

assert upload_file.sync("py", "a b/c.bin", client=client, body=File(BytesIO(content))).size == len(content)
edit = models.FileEditBody(project="py", path="a b/c.bin", old="one", new="two")
assert file_edit.sync(client=client, body=edit).version == 2
assert download_file.sync("py", "a b/c.bin", client=client, version=1).payload.read() == content
assert describe_file.sync_detailed("py", "a b/c.bin", client=client).headers["Belljar-Version"] == "2"
assert describe_file.sync_detailed("py", "absent", client=client).status_code == 404
assert download_file.sync("py", "absent", client=client).error.code == "not_found"

run = models.CodeExecuteBody(project="py", language=models.CodeExecuteBodyLanguage.BASH, code="date > d", attest=True)
result = code_execute.sync(client=client, body=run)
assert [file.path for file in result.files] == ["d"] and result.attestation.signatures
assert len(file_list.sync(client=client, body=models.FileListBody(project="py")).files) == 2
assert execute_python.sync(client=client, body=models.ExecutePythonBody(code="2 ** 10")).text == "Result: 1024"
failed = execute_python.sync(client=client, body=models.ExecutePythonBody(code="1 / 0"))
assert failed.error.type_ == "ZeroDivisionError"

cases = [models.BatchJobCasesItem(stdin="4", expected_stdout="4")]
job = models.BatchJob(id=1, language=models.BatchJobLanguage.BASH, code="cat", cases=cases)
lines = grade_batch.sync(client=client, body=File(BytesIO(json.dumps(job.to_dict()).encode() + b"\n{}\n")))
graded, refused = sorted(map(json.loads, lines.splitlines()), key=lambda line: line["line"])
assert models.BatchGrade.from_dict(graded).verdict == "passed"
assert models.BatchError.from_dict(refused).error.code == "invalid_argument"

assert list_tools.sync(client=client).tools[0].input_schema["required"] == ["language", "code"]
assert list_runs.sync(client=client).runs
assert whoami.sync(client=client).account == "test"
print("passed")
