# Runs a job's code and then its tests, and tells the host how the tests ended: see Harness.java.
# The host puts checks.sh before it.
# shellcheck shell=bash source=/dev/null disable=SC2317,SC2181,SC2154

# belljar_take NAME BYTES
belljar_take() {
  LC_ALL=C IFS='' read -r -N "$(($2))" "$1"
}

belljar_report() {
  [[ $1 == passed && $BASHPID != "$$" ]] || builtin printf '%s:%s\n' "${belljar_head:0:32}" "$1" >&"$belljar_channel"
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
  ((BASHPID == $$)) || builtin exit "$1"
  for ((level = 2; level <= depth; level++)); do
    [[ ${BASH_SOURCE[level]} == /tmp/.test.sh ]] || builtin exit "$1"
  done
  if [[ $1 != 0 ]] || belljar_is_last "${BASH_LINENO[depth - 1]}"; then
    belljar_finish "$1"
  fi
  builtin exit "$1"
}

# belljar_finish STATUS: runs the test functions that nothing has called, and ends.
belljar_finish() {
  local belljar_name belljar_status=$1
  belljar_settle
  if [[ $belljar_status == 0 ]]; then
    for belljar_name in "${belljar_defined[@]}"; do
      if [[ $belljar_name == test* && -z ${belljar_called[$belljar_name]-} ]] && declare -F "$belljar_name" >/dev/null; then
        set -T
        "$belljar_name"
        belljar_settle
      fi
    done
  fi
  [[ -z $belljar_failed ]] || ((belljar_status)) || belljar_status=1
  if [[ $belljar_status == 0 ]]; then belljar_report passed; else belljar_report failed; fi
  builtin exit "$belljar_status"
}

# One command, so that Bash has read all of this file before the code takes its place.
{
  belljar_head='' belljar_tests='' belljar_code=''
  belljar_take belljar_head 52
  belljar_take belljar_tests "${belljar_head:32:10}"
  belljar_take belljar_code "${belljar_head:42}"
  : >>/tmp/.test.in
  exec {belljar_channel}>&2 </tmp/.test.in
  readonly belljar_head belljar_tests belljar_channel
  readonly -f belljar_report belljar_is_last belljar_exit belljar_finish
  printf %s "$belljar_code" >|"$0"
  source "$0"
  # A syntax error ends a script, but only returns from a file that is sourced.
  (($? == 0)) || "$BASH" -O extglob -n "$0" 2>/dev/null || builtin exit 2

  builtin printf %s "$belljar_tests" >|/tmp/.test.sh || builtin exit
  exit() { belljar_exit "${1-$?}"; }
  # Under set -e, a failed test ends the shell.
  builtin trap '(($? == 0)) || belljar_report failed' EXIT
  belljar_watch
  builtin source /tmp/.test.sh
  belljar_finish $?
}
