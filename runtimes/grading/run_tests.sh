# Runs a job's code and then its tests, and tells the host how the tests ended: see Harness.java.
# shellcheck shell=bash source=/dev/null disable=SC2317,SC2181

# belljar_take NAME COUNT: bytes, and no more of them, since the rest of stdin is the program's.
belljar_take() {
  LC_ALL=C IFS='' read -r -N "$(($2))" "$1"
}

belljar_report() {
  ((BASHPID != $$)) || builtin printf '%s:%s\n' "${belljar_head:0:32}" "$1" >&"$belljar_channel"
}

# belljar_is_last LINE: whether the statement of the tests' top level that exits on this line is their last.
belljar_is_last() {
  local lines line rest IFS=$'\n' more=$'(^|\n)[ \t;]*[^# \t\n;]' part=$'^[^;#\n]*(#[^\n]*)?[;\n]'
  mapfile -t lines <<<"$belljar_tests"
  line=${lines[$1 - 1]}
  [[ $line == *'exit 0'* ]] && line=${line#*exit 0} || line=${line##*exit}
  rest=$line$'\n'${lines[*]:$1}
  while [[ $rest =~ $part ]]; do
    rest=${rest:${#BASH_REMATCH}}
    [[ $rest =~ $more ]] || break
    # Any part of a statement that is still open would lack its start.
    "$BASH" -n <<<"$rest" 2>/dev/null && return 1
  done
  return 0
}

# The tests may end the program themselves, in their last statement. The code may not do that for them.
belljar_exit() {
  local level depth=$((${#BASH_SOURCE[@]} - 2))
  for ((level = 2; level <= depth; level++)); do
    [[ ${BASH_SOURCE[level]} == /tmp/.test.sh ]] || builtin exit "$1"
  done
  if [[ $1 != 0 ]]; then
    belljar_report failed
  elif belljar_is_last "${BASH_LINENO[depth - 1]}"; then
    belljar_report passed
  fi
  builtin exit "$1"
}

# One command, so that Bash has read all of this file before the code takes its place.
{
  belljar_head='' belljar_tests='' belljar_code=''
  belljar_take belljar_head 52
  belljar_take belljar_tests "${belljar_head:32:10}"
  belljar_take belljar_code "${belljar_head:42}"
  exec {belljar_channel}>&2
  readonly belljar_head belljar_tests belljar_channel
  readonly -f belljar_report belljar_is_last belljar_exit
  printf %s "$belljar_code" >|"$0"
  source "$0"
  # A syntax error ends a script, but only returns from a file that is sourced.
  (($? == 0)) || "$BASH" -O extglob -n "$0" 2>/dev/null || builtin exit 2

  builtin printf %s "$belljar_tests" >|/tmp/.test.sh || builtin exit
  exit() { belljar_exit "${1-$?}"; }
  # Under set -e, a failed test ends the shell.
  builtin trap '(($? == 0)) || belljar_report failed' EXIT
  builtin source /tmp/.test.sh
  belljar_status=$?
  if ((belljar_status == 0)); then belljar_report passed; else belljar_report failed; fi
  builtin exit "$belljar_status"
}
