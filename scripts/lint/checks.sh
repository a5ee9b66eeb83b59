# The formatters, linters and type checkers of ./test. Runs in the checkout's root.

python_tools=$PWD/.cache/lint-python
node_tools=$PWD/.cache/lint-node

# is_installed FOLDER PINS: whether the folder was filled from these very pins, and has not been moved since.
is_installed() {
  [[ -f $1/.pins && $(<"$1/.pins") == "$1 $(cksum <"$2")" ]]
}

mark_installed() {
  echo "$1 $(cksum <"$2")" >"$1/.pins"
}

require_python_tools() {
  local pins=scripts/lint/requirements.txt
  is_installed "$python_tools" "$pins" && return
  require_tools python3:python3
  python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv || exit 125
  say "Installing ruff and mypy in $python_tools"
  python3 -m venv --clear "$python_tools" || die "The virtual environment cannot be made."
  "$python_tools/bin/python" -m pip install --quiet --requirement "$pins" </dev/null || die "pip failed."
  mark_installed "$python_tools" "$pins"
}

require_node_tools() {
  local pins=scripts/lint/package-lock.json
  require_tools node:nodejs npm:npm
  is_installed "$node_tools" "$pins" && return
  say "Installing ESLint, Prettier and TypeScript in $node_tools"
  mkdir -p "$node_tools" && cp scripts/lint/package.json "$pins" "$node_tools"
  (cd "$node_tools" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error </dev/null) || die "npm failed."
  mark_installed "$node_tools" "$pins"
}

# Every file that ends in .sh or begins with a shell's #! line.
check_shell() {
  local file first scripts=() pattern='^#!.*[/ ](ba)?sh$'
  while IFS= read -r file; do
    IFS= read -r -n 100 first <"$file"
    [[ $file != *.sh && ! $first =~ $pattern ]] || scripts+=("$file")
  done < <(find . \( -name .git -o -name .cache -o -name target -o -name node_modules -o -name mvnw \) -prune -o -type f -print)
  shellcheck "${scripts[@]}"
}

check_javascript() {
  NODE_PATH=$node_tools/node_modules "$node_tools/node_modules/.bin/eslint" \
    --config scripts/lint/eslint.config.js --max-warnings 0
}

# prettier --check|--write: the console, its tests and the example agent.
prettier() {
  "$node_tools/node_modules/.bin/prettier" "$1" --log-level warn --print-width 120 --object-wrap collapse \
    app/src/main/resources/dev/belljar/console/web/*.{js,css} app/src/test/browser/*.js examples/agents/*.mts
}

# A copy beside the lint tools finds the types of what it imports.
check_example_agent() (
  cp examples/agents/agent.mts "$node_tools" && cd "$node_tools" &&
    node_modules/.bin/tsc --strict --noEmit --skipLibCheck --erasableSyntaxOnly --module nodenext --target es2022 agent.mts
)

# check NAME COMMAND...: goes on after a failure, so that one run shows every finding.
check() {
  echo "== $1"
  "${@:2}" </dev/null || failed+=("$1")
}

lint() {
  local failed=()
  require_tools shellcheck:shellcheck
  require_python_tools
  require_node_tools
  check "Spotless" maven --quiet spotless:check
  check "ruff format" "$python_tools/bin/ruff" format --diff --quiet
  check "ruff" "$python_tools/bin/ruff" check --quiet --output-format concise
  check "mypy" "$python_tools/bin/python" -m mypy
  check "shellcheck" check_shell
  check "Prettier" prettier --check
  check "ESLint" check_javascript
  check "tsc" "$node_tools/node_modules/.bin/tsc" --project scripts/lint
  check "tsc, console" "$node_tools/node_modules/.bin/tsc" --project scripts/lint/tsconfig.console.json
  check "tsc, example agent" check_example_agent
  check "Error Prone and NullAway" check_java
  if ((${#failed[@]} > 0)); then
    printf 'Failed: %s\n' "${failed[@]}"
    return 1
  fi
}

# Not --quiet, which hides the very warnings that fail the build.
check_java() (
  set -o pipefail
  rm -rf ./*/target/lint
  maven --no-transfer-progress --activate-profiles lint test-compile | sed '/^\[INFO\]/d'
)

format() {
  require_python_tools
  require_node_tools
  maven --quiet spotless:apply &&
    prettier --write &&
    "$python_tools/bin/ruff" check --quiet --select I --fix &&
    "$python_tools/bin/ruff" format --quiet
}
