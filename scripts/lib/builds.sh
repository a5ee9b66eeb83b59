# Each build lives in a folder named after the content of its sources, and its jars never change once it is there.
# So timestamps do not matter, and a new build leaves a running server's jars alone.

: "${root:?}"
builds=$root/.cache/builds

# each_source FIND-ACTION...: acts on every file of the current folder that goes into a build. The framework adapters do not.
each_source() {
  find scripts/build mvnw .mvn/* pom.xml ./*/pom.xml ./*/src/main sandbox/guest runtimes images \
    \( -name __pycache__ -o -name '.*' -o -name '*~' -o -path './adapters/*' \) -prune -o -type f "$@"
}

# fingerprint FOLDER. Use it in a subshell.
fingerprint() {
  set -o pipefail
  cd "$1" && each_source -exec cksum {} + | LC_ALL=C sort | cksum
}

# locate_build FOLDER: sets $build to where the build of that folder's sources belongs, and $cache to its AOT cache for this JDK.
locate_build() {
  local sum
  sum=$(fingerprint "$1") || die "The sources in $1 cannot be read."
  use_build "$builds/${sum%%[!0-9]*}"
}

use_build() {
  build=$1 cache=$1/${jdk_version:?}.aot
}

# Whether nothing is left to do. A build is whole without a cache, if none can be added.
is_built() {
  [[ -d $build && (-e $cache || ! -w $build) ]]
}

# Sets $build to a build of the checkout as it is now.
require_build() {
  locate_build "$root"
  is_built && return
  build=$("$root/scripts/build" </dev/null) || exit 125
  use_build "$build"
}
