#!/bin/bash
# Proves that a Debian package of the user's is installed, or one that provides it. Its name comes on stdin.
name=$(cat)
# shellcheck disable=SC2016 # These are dpkg's fields.
dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Provides}\n' | tr -d , | grep '^installed ' |
  tr ' ' '\n' | grep -Fxq -- "$name" || { echo "$name is not installed" >&2 && exit 1; }
