"""The program of generate_tests. Its stdin has the generator's files and a request; its stdout gets the reply."""

import os
import sys

# A project's own json.py or random.py must not stand in for the library's.
sys.path[:] = [folder for folder in sys.path if folder not in ("", os.getcwd())]


def main() -> None:
    import importlib
    import json

    given = json.loads(sys.stdin.buffer.read())
    folder = "/tmp/.belljar-testgen"
    for name, source in given["files"].items():
        path = os.path.join(folder, name)
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            file.write(source)
    sys.path.insert(0, folder)
    print(json.dumps(importlib.import_module("belljar_testgen").generate(given["request"])), flush=True)


if __name__ == "__main__":
    main()
