#!/bin/bash
# Precedes the check of each tool. The tool's commands come on stdin.
set -euo pipefail
trap 'echo "failed: $(sed -n "${LINENO}p" "$0")" >&2' ERR

has() {
  local text
  text=$(tr -d '\0')
  [[ $text == *"$1"* ]] || { echo "expected \"$1\" in: ${text:0:300}" >&2 && false; }
}

read -ra commands <<<"$(cat)"
for command in "${commands[@]}"; do
  command -v "$command" >/dev/null || { echo "$command is missing" >&2 && exit 1; }
done
cd "$(mktemp -d)"
