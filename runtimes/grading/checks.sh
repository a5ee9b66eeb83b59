# Follows a job's tests command by command, to see that they check something and that no check fails unheeded.
# It uses no =~, which would replace the tests' BASH_REMATCH.
# shellcheck shell=bash disable=SC2317,SC2154,SC2016,SC2034

# The traps run with stderr closed off, so that they add nothing to the output of set -x. The ERR trap's own command sets
# off the DEBUG trap, which only a redirection can warn first. The last argument keeps $_.
belljar_watch() {
  local lines line name
  declare -gA belljar_called=() belljar_own=() belljar_no_check=()
  belljar_lines=() belljar_defined=() belljar_commands=() belljar_places=() belljar_functions=()
  belljar_checked='' belljar_failed='' belljar_pending='' belljar_lenient='' belljar_command='' belljar_place=0
  belljar_in_error=0 belljar_can_fail=''
  mapfile -t lines <<<"$belljar_tests"
  for line in "${lines[@]}"; do
    # Patterns take long on long texts, and what decides is at the ends.
    ((${#line} < 400)) || line=${line:0:250}${line: -150}
    belljar_lines+=("$line")
    line=${line#"${line%%[![:space:]]*}"}
    [[ $line != '#'* ]] || continue
    if [[ $line == function\ * || $line == +([[:word:]:.-])*([[:space:]])'()'* ]]; then
      name=${line#function }
      name=${name%%[ (\{]*}
      [[ -z $name ]] || belljar_defined+=("$name") belljar_own[$name]=1
    fi
    [[ $line != *@(exit|return)\ [!0]* && $line != ?(*[\ \;])false?([\ \;]*) ]] || belljar_can_fail=1
  done
  exec {belljar_stdout}>&1 {belljar_null}>/dev/null
  set -E -T
  builtin trap '{ belljar_error "${PIPESTATUS[1]-}" "$_"; } 2>&$((belljar_in_error = 1, belljar_null))' ERR
  builtin trap '{ belljar_next $? "$_"; } 2>&$belljar_null' DEBUG
}

# belljar_next STATUS: before each command, with the status of the one before.
belljar_next() {
  [[ ${BASH_SOURCE[1]} == /tmp/.test.sh && $belljar_in_error == 0 ]] || return 0
  if ((BASH_SUBSHELL)) && [[ -p /dev/fd/1 && ! /dev/fd/1 -ef /dev/fd/$belljar_stdout ]]; then
    # Its output is captured, and whatever takes that is the check.
    builtin trap - DEBUG ERR
    return 0
  fi
  local depth=${#FUNCNAME[@]} kind
  if [[ $1 != 0 || -n $belljar_pending ]]; then
    if [[ $BASH_COMMAND == *'$?'* || $BASH_COMMAND == *'${?}'* || $BASH_COMMAND == *PIPESTATUS* ]]; then
      # To print the status of a comparison is not to act on it.
      [[ -z $belljar_pending || $BASH_COMMAND != @(echo|printf)\ !(*\>*) ]] || belljar_note_printed
      belljar_pending=''
    elif [[ $1 != 0 && -n ${belljar_commands[depth]-} ]] && belljar_failed_quietly "$depth"; then
      belljar_pending=1
    fi
    belljar_settle
  fi
  belljar_command=${BASH_COMMAND:0:200} belljar_place=${BASH_LINENO[0]} belljar_called[${FUNCNAME[1]}]=1
  belljar_commands[depth]=$belljar_command belljar_places[depth]=$belljar_place belljar_commands[depth + 1]=''
  belljar_functions[depth]=${FUNCNAME[1]} belljar_functions[depth + 1]=''
  local word=${belljar_command%% *}
  [[ $word != set || $belljar_command != 'set '[+-]*([a-z])e* ]] || belljar_lenient=${belljar_command//[!+]/}
  if [[ -z $belljar_checked ]] && belljar_is_check; then
    belljar_checked=1
    belljar_report checked
  fi
  # The code's own functions run untraced, at full speed.
  if [[ -z ${belljar_own[$word]-} ]] && declare -F -- "$word" >&2; then set +T; else set -T; fi
}

# belljar_error PIPED: where set -e would stop. The failure stands unless the next command asks for the status.
belljar_error() {
  local kind statement
  belljar_in_error=0
  [[ ${BASH_SOURCE[1]} == /tmp/.test.sh || ${FUNCNAME[1]-} == belljar_finish ]] || return 0
  belljar_classify "$belljar_command"
  belljar_find "$belljar_place" "$belljar_command"
  if [[ -n $1 || $BASH_COMMAND == '( '* ]]; then
    belljar_pending=1
  elif [[ $kind == @(test|failure|own) || ($kind == program && -z $belljar_lenient) ]]; then
    # A function may end in a guard, such as `[ "$verbose" ] && echo ...`, and hand on its status.
    [[ $statement == *'&&'* && ${statement##*&&} != *"$belljar_command"* ]] && ! belljar_ends_in_check || belljar_pending=1
  fi
}

belljar_note_printed() {
  belljar_classify "$belljar_command"
  [[ $kind != test ]] || belljar_report printed_failure
}

belljar_settle() {
  if [[ -n $belljar_pending ]]; then
    belljar_pending='' belljar_failed=1
    belljar_report failed
  fi
}

# belljar_classify COMMAND: sets kind, which says what a failure of the command means.
belljar_classify() {
  local command=$1 word
  while [[ $command == +([[:word:]])=*([![:space:]\"\'\$\`\(])\ * ]]; do command=${command#* }; done
  word=${command%% *}
  if [[ $word == @(\[|\[\[|test|diff|cmp|?(e|f)grep) || $command == '(('*@(==|!=|[\<\>]|!)* ]]; then
    kind='test'
  elif [[ $word == @(false|return|exit) ]]; then
    kind=failure
  elif [[ -n ${belljar_own[${word:-.}]-} ]]; then
    kind=own
  elif [[ $word == @(source|.) ]]; then
    [[ $command == *@(test|check|spec)* ]] && kind=program || kind=chore
  elif [[ $word == @(+([[:word:]])?(\[*\])?(+)=*|'(('*|[0-9]'>'*|[\<\>]*|:|true|echo|printf|cat|tee|let|read|mapfile) ||
    $word == @(readarray|local|declare|typeset|readonly|export|unset|set|shopt|shift|trap|alias|exec|for|select|case) ||
    $word == @(break|continue|cd|pushd|popd|mkdir|rmdir|rm|cp|mv|ln|touch|chmod|sleep|kill|wait|date|pwd|umask) ||
    $command == *\ @(2|\&)\>?(\>)\ !(/dev/null*) ]]; then
    # The last is a call whose error message is kept, to be checked.
    kind=chore
  else
    kind=program
  fi
}

# belljar_find LINE COMMAND: sets statement to the text that the command is part of.
belljar_find() {
  local from=$(($1 - 1)) to=$(($1 - 1)) text goes_on='*@(&&|\||\\)*([[:space:]])'
  # shellcheck disable=SC2053
  while ((from > 0)) && [[ ${belljar_lines[from - 1]-} == $goes_on ]]; do from=$((from - 1)); done
  # shellcheck disable=SC2053
  while [[ ${belljar_lines[to]-} == $goes_on ]]; do to=$((to + 1)); done
  printf -v text '%s ' "${belljar_lines[@]:from:to-from+1}"
  # Bash has put its own spaces around a redirection.
  local start=${2%%?( )?([0-9&])[\<\>]*}
  if [[ $text == *"$start"* ]]; then
    local before=${text%%"$start"*} after=${text#*"$start"}
    text=${before##*;}$start${after%%;*}
  fi
  statement=${text#"${text%%[![:space:]]*}"}
  while [[ $statement == @(then|do|else|\{|\(|+([[:word:]])*( )\(\))\ * ]]; do statement=${statement#* }; done
}

# Whether the statement's && list leads to another check, or to word of a pass, and is no guard for some action.
belljar_ends_in_check() {
  local kind last=${statement##*&&}
  last=${last#"${last%%[![:space:]\\!]*}"}
  belljar_classify "$last"
  [[ $kind == test || ${last,,} == @(echo|printf)*[![:alpha:]]@(pass|ok|success|✓|✅)* ]] ||
    { [[ $kind == program ]] && declare -F -- "${last%% *}" >&2; }
}

# belljar_failed_quietly DEPTH: whether the last statement there was a check that set -e lets by: `! check`,
# `check && check`, or a test function that is called as a condition, or a check within one.
belljar_failed_quietly() {
  local statement kind
  belljar_find "${belljar_places[$1]}" "${belljar_commands[$1]}"
  if [[ ${belljar_functions[$1 + 1]-} == test* && ${belljar_commands[$1]} != *' '* && $statement != *'! '* ]]; then
    return 0
  fi
  [[ $statement != @(if|elif|while|until|for)[\ \(]* && $statement != *'||'* ]] || return 1
  belljar_classify "${belljar_commands[$1]}"
  [[ $kind != chore ]] || return 1
  if [[ $statement == *'&&'* ]]; then
    belljar_ends_in_check
  elif [[ $kind == test && ${belljar_functions[$1]} == test* && $statement != '! '* ]]; then
    # Unless it ended a group whose status is now being acted on.
    belljar_find "${BASH_LINENO[1]}" "${BASH_COMMAND:0:200}"
    [[ $statement != *'||'* ]]
  else
    [[ $statement == '! '* ]]
  fi
}

# Whether the command that is about to run can fail the tests.
belljar_is_check() {
  local statement body
  # A loop would else ask the same again and again.
  [[ -z ${belljar_no_check[$belljar_place$belljar_command]-} ]] || return 1
  belljar_no_check[$belljar_place$belljar_command]=1
  belljar_classify "$belljar_command"
  case $belljar_command in
    'exit '*'$'* | 'case '*) [[ -n $belljar_can_fail ]] && return 0 ;;
  esac
  [[ $kind == @(test|program) ]] || return 1
  belljar_find "$belljar_place" "$belljar_command"
  local following="${belljar_lines[belljar_place - 1]#*"$belljar_command"};${belljar_lines[belljar_place]-}"
  if [[ $statement == @(for|while|until)[\ \(]* ]]; then
    return 1
  elif [[ $statement == @(if|elif)\ * || $statement == *'||'* ]]; then
    [[ -n $belljar_can_fail && $statement != *BASH_SOURCE* ]] ||
      [[ $statement != @(if|elif)\ * && ${statement##*||} == *"$belljar_command"* ]]
  elif [[ $statement == *'&&'* ]]; then
    [[ -n $belljar_can_fail ]] || belljar_ends_in_check
  elif [[ $kind == program && $following == +([\ \;])@(echo|printf)\ *([!\;])'$?'* ]]; then
    # Its status is only printed, and may be meant to be a failure.
    return 1
  elif body=$(declare -f -- "${belljar_command%% *}"); then
    # A function of the code that ends by printing, and never returns a status, cannot fail.
    body=${body%$'\n'*}
    [[ $body == *@(return|exit)* || ${body##*$'\n'} != *( )@(echo|printf)\ * ]]
  fi
}
