# What the native back end needs of the machine.

# given NAME FALLBACK ARGUMENT...: prints the value of the flag --NAME among the arguments, else the fallback.
given() {
  local flag=--$1 value=$2
  shift 2
  while (($# > 0)) && [[ $1 != -- ]]; do
    case $1 in
      "$flag") value=${2-} ;;
      "$flag"=*) value=${1#*=} ;;
    esac
    shift
  done
  printf '%s' "$value"
}

# Follows the order of the settings: flag, variable, file.
docker_was_chosen() {
  local backend file
  backend=$(given backend "${BELLJAR_BACKEND-}" "$@")
  if [[ $backend ]]; then
    [[ $backend == [Dd][Oo][Cc][Kk][Ee][Rr] ]]
  else
    file=$(given config "${BELLJAR_CONFIG:-${XDG_CONFIG_HOME:-${HOME-}/.config}/belljar/config.toml}" "$@")
    [[ -f $file ]] && grep -Eiqs "^[[:space:]]*backend[[:space:]]*=[[:space:]]*[\"']docker[\"']" "$file"
  fi
}

# Never fails: without these, doctor and the Docker back end still work.
offer_native_tools() {
  [[ $OSTYPE == linux* ]] || return 0
  local missing=()
  [[ -x /usr/bin/bwrap ]] || has bwrap || missing+=(bubblewrap)
  # A root folder brings its own Python.
  [[ -x /usr/bin/python3 || -x /usr/local/bin/python3 || $(given image "${BELLJAR_IMAGE-}" "$@") == */* ]] || missing+=(python3)
  if ((${#missing[@]} > 0)) && ! docker_was_chosen "$@"; then
    install_packages "${missing[@]}" || say "Going on without the native back end. --backend docker skips this check."
  fi
}
