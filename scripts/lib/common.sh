# What ./belljar, ./test and scripts/build share. Sourcing it starts no process.

: "${root:?must name the checkout}"

# The JVM decodes arguments and file names by the locale, and falls back to ASCII where LANG is C or not installed.
# On macOS it always uses UTF-8.
[[ $OSTYPE != linux* ]] || export LC_ALL=C.UTF-8

say() {
  printf 'belljar: %s\n' "$*" >&2
}

die() {
  say "$@"
  exit 125
}

has() {
  local path
  path=$(type -P "$1") && [[ -x $path ]]
}

# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/jdk.sh
source "$root/scripts/lib/jdk.sh"
# shellcheck source=scripts/lib/native.sh
source "$root/scripts/lib/native.sh"
# shellcheck source=scripts/lib/builds.sh
source "$root/scripts/lib/builds.sh"
