# Installing with the machine's own package manager: as root, or after asking; else the command is printed.

may_ask=true

# Asks on the terminal itself, since stdin belongs to the program.
agrees() {
  local answer
  [[ $may_ask == true && -t 2 ]] || return 1
  printf 'belljar: %s [y/N] ' "$1" >&2
  read -r answer 2>/dev/null </dev/tty && [[ $answer == [yY]* ]]
}

# offer WHAT COMMAND: runs the shell command if that is allowed. Fails if it was not run, or failed.
offer() {
  if ((EUID == 0)) || agrees "$1 is missing. Run \`$2\`?"; then
    say "Installing $1: $2"
    DEBIAN_FRONTEND=noninteractive "$BASH" -c "$2" </dev/null >&2 && return
    say "Installing $1 failed."
  fi
  say "$1 is missing. To install it, run: $2"
  return 1
}

# Prints the name of the system's package manager.
system_manager() {
  local manager
  for manager in apt-get dnf zypper pacman apk; do
    if has "$manager"; then
      echo "$manager"
      return
    fi
  done
  return 1
}

# Prints the command that installs the given packages of the system's manager.
install_command() {
  local sudo=
  ((EUID == 0)) || sudo='sudo '
  case $(system_manager) in
    # One broken repository fails the update, and seldom matters to the install.
    apt-get) echo "${sudo}apt-get update -qq; ${sudo}apt-get -o DPkg::Lock::Timeout=120 install -qq --no-install-recommends $*" ;;
    dnf) echo "${sudo}dnf install -y $*" ;;
    zypper) echo "${sudo}zypper --non-interactive install $*" ;;
    pacman) echo "${sudo}pacman -S --needed --noconfirm $*" ;;
    apk) echo "${sudo}apk add $*" ;;
    *) return 1 ;;
  esac
}

# install_packages NAME...
install_packages() {
  local command
  if ! command=$(install_command "$@"); then
    say "$* is missing, and so is a package manager that Belljar knows. Install it by hand."
    return 1
  fi
  offer "$*" "$command"
}

# require_tools COMMAND:PACKAGE...: installs the packages of the commands that are missing, or exits.
require_tools() {
  local tool missing=()
  for tool in "$@"; do
    has "${tool%:*}" || missing+=("${tool#*:}")
  done
  ((${#missing[@]} == 0)) || install_packages "${missing[@]}" || exit 125
}
