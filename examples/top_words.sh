#!/usr/bin/env bash
# Prints the five commonest words of four letters or more.
#
#   ./belljar run examples/top_words.sh < LICENSE

grep -oE '[[:alpha:]]{4,}' | sed 's/.*/\L&/' | sort | uniq -c | sort -k1,1nr -k2 | sed -n '1,5s/^ *//p'
