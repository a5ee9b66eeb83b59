# What ./belljar, ./test and scripts/build share. Sourcing it starts no process.

: "${root:?must name the checkout}"

# shellcheck source=scripts/lib/base.sh
source "$root/scripts/lib/base.sh"
# shellcheck source=scripts/lib/jvm.sh
source "$root/scripts/lib/jvm.sh"
# shellcheck source=scripts/lib/packages.sh
source "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/jdk.sh
source "$root/scripts/lib/jdk.sh"
# shellcheck source=scripts/lib/native.sh
source "$root/scripts/lib/native.sh"
# shellcheck source=scripts/lib/builds.sh
source "$root/scripts/lib/builds.sh"

# unpack_package NAME FOLDER: for a Debian package of one server, which would be started if it were installed.
unpack_package() (
  local needed
  say "Unpacking $1 in $2"
  rm -rf "$2" && mkdir -p "$2" && cd "$2" || exit 125
  # Installing a package refreshes the lists, without which apt knows none.
  apt-get -qq download "$1" 2>/dev/null || { install_packages ca-certificates && apt-get -qq download "$1"; } ||
    die "$1 cannot be downloaded."
  dpkg-deb --extract ./*.deb . || die "$1 cannot be unpacked."
  if [[ $(ldd "usr/sbin/$1" 2>&1) == *"not found"* ]]; then
    mapfile -t needed < <(dpkg-deb --field ./*.deb Depends | tr , '\n' | awk '$1 ~ /^lib/ { print $1 }')
    install_packages "${needed[@]}" || exit 125
  fi
)
