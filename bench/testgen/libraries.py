"""Makes tests for modules of real libraries, and judges them beside the libraries' own."""

from __future__ import annotations

import argparse
import json
import sys
import tarfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness import Api, output_of

from .tools import RIVAL_EXTRA_SECONDS, TOOLS, call, run_part

# Nothing in the search may be fitted to the second half. A library that is used so moves to the first.
HALVES = {
    "tuned": {
        "itsdangerous==2.2.0": "itsdangerous/signer.py itsdangerous/serializer.py",
        "requests-toolbelt==1.0.0": "requests_toolbelt/multipart/decoder.py requests_toolbelt/utils/user_agent.py",
        "semver==3.2.2": "semver/version.py",
        "cachetools==8.0.5": "cachetools/__init__.py",
        "humanize==4.17.0": "humanize/filesize.py humanize/number.py",
        "w3lib==2.6.0": "w3lib/http.py w3lib/html.py",
    },
    "untuned": {
        "boltons==26.2.0": "boltons/formatutils.py boltons/queueutils.py",
        "python-dotenv==1.2.5": "dotenv/parser.py dotenv/variables.py",
        "isodate==0.7.2": "isodate/duration.py isodate/isoduration.py",
        "PyJWT==2.15.1": "jwt/api_jws.py jwt/utils.py",
        "h11==0.16.0": "h11/_receivebuffer.py",
        "toolz==1.2.0": "toolz/dicttoolz.py",
    },
}
CHOICES = {*HALVES, *(file for half in HALVES.values() for files in half.values() for file in files.split())}
JUDGE_SECONDS = 300
GENERATED = "test_generated.py"


def sources(pin: str, package: str) -> tuple[dict[str, str], dict[str, str]]:
    """The package's Python files, and those of its tests, from its source release."""
    folder = TOOLS / "releases" / pin
    if not list(folder.glob("*.tar.gz")):
        fetch = ("download", "--quiet", "--no-deps", f"--no-binary={pin.partition('=')[0]}", f"--dest={folder}", pin)
        output_of(f"{TOOLS}/bin/python", "-m", "pip", *fetch)
    code: dict[str, str] = {}
    tests: dict[str, str] = {}
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        for member in archive:
            path = member.name.partition("/")[2].removeprefix("src/")
            file = archive.extractfile(member) if member.isfile() and path.endswith(".py") else None
            if file and path.startswith((f"{package}/", "tests/")):
                (tests if "tests" in Path(path).parts else code)[path] = file.read().decode()
    return code, tests


def judge_module(api: Api, pin: str, file: str, options: argparse.Namespace) -> Iterator[tuple[str, dict[str, Any]]]:
    project = file.removesuffix(".py").replace("/", "-").replace("_", "")
    code, tests = sources(pin, file.partition("/")[0])

    def write(files: dict[str, str]) -> None:
        for path, content in files.items():
            call(api, "file_write", project=project, path=path, content=content)

    def judge(paths: list[str], seeds: int = 0, mutmut: bool = False) -> dict[str, Any]:
        job = {"file": file, "tests": paths, "seeds": seeds, "mutmut": mutmut}
        result = run_part(api, "code_execute", "faults.py", JUDGE_SECONDS, project, **job)
        return dict(json.loads(result["stdout"])) if result["exit_code"] == 0 else {"problem": result["stderr"][-400:]}

    write({**code, **tests} if options.with_tests else code)
    start = time.perf_counter()
    made = call(api, "generate_tests", project=project, source_file=file)
    made["seconds"] = round(time.perf_counter() - start)
    if "test_code" not in made:
        sys.exit(f"Belljar refused {file}: {made}")
    write({GENERATED: made["test_code"]})
    yield "Belljar", {**made, **judge([GENERATED], options.seeds, options.rival)}
    if options.rival:
        seconds = made["seconds"]
        module = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        job = {"module": module, "seconds": seconds, "seed": options.seed}
        rival = run_part(api, "code_execute", "rival.py", seconds + RIVAL_EXTRA_SECONDS, project, **job)
        write({"test_rival.py": rival["stdout"]})
        verdict = judge(["test_rival.py"], mutmut=True) if rival["stdout"] else {"problem": rival["stderr"][-400:]}
        yield "Pynguin", {"test_code": rival["stdout"], **verdict}
    write({} if options.with_tests else tests)
    own = [path for path in tests if Path(path).name.startswith("test")]
    yield "Its own tests", judge([path for path in own if Path(file).stem.strip("_") in Path(path).name] or own)


def measure(api: Api, options: argparse.Namespace) -> None:
    """Prints what was caught or covered, of how many. A constant counts by functions, for which all four are caught."""
    totals: dict[tuple[str, str], list[list[int]]] = defaultdict(list)
    details = {}
    for half, libraries in HALVES.items():
        for pin, file in ((pin, file) for pin, files in libraries.items() for file in files.split()):
            is_chosen = not options.libraries or {half, file} & set(options.libraries)
            for maker, verdict in judge_module(api, pin, file, options) if is_chosen else ():
                details[f"{file}: {maker}"] = verdict
                shares = {kind: share for kind, share in verdict.get("shares", {}).items() if share[1]}
                shown = ", ".join(f"{kind} {share[0]}/{share[1]}" for kind, share in shares.items())
                print(f"{file}: {maker}: {shown or verdict.get('problem')}", flush=True)
                for kind, share in shares.items():
                    totals[f"{half}: {maker}", kind].append(share)
                if options.details:
                    options.details.write_text(json.dumps(details, indent=1))
    for (title, kind), each in totals.items():
        good, every = map(sum, zip(*each))
        print(f"{title}: {kind} {good} of {every}, {good / every:.1%}, in {len(each)} modules")
