#!/bin/bash
# Turns the Debian root that it runs in into an image. The same steps serve a native build and one through Docker,
# the toolbox and an image on top of it. What to install lies beside this file, one item a line; a list may be empty.
# A line that starts with "==> " names a step for the progress report.
set -euo pipefail
umask 022
here=${BASH_SOURCE[0]%/*}
export PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive
export HOME=$here/home TMPDIR=/tmp
node_list=$here/node-$(dpkg --print-architecture)
cd /

step() { echo "==> $*"; }

# Proxies, mirrors and authorities of the build machine. They lie in this folder alone, which is no part of the image.
use_network_settings() {
  local setting
  while IFS= read -r -d '' setting; do export "${setting?}"; done <"$here/environment"
  export APT_CONFIG=$here/apt.conf XDG_CONFIG_DIRS=$here/site PIP_USER=false PIP_REQUIRE_VIRTUALENV=false
  trust_authorities
}

trust_authorities() {
  local debians=/etc/ssl/certs/ca-certificates.crt
  cat "$here/authorities.pem" >/tmp/authorities.pem
  if [[ -e $debians ]]; then { echo && cat "$debians"; } >>/tmp/authorities.pem; fi
  export {SSL_CERT_FILE,PIP_CERT,REQUESTS_CA_BUNDLE,NODE_EXTRA_CA_CERTS,npm_config_cafile}=/tmp/authorities.pem
}

apt_install() {
  apt-get install --yes --quiet --no-install-recommends -- "$@"
}

prepare_apt() {
  mkdir -p /tmp/apt/{lists,archives}/partial
  printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
  chmod 755 /usr/sbin/policy-rc.d
  # Some packages link into the folders of the manual, so those stay.
  printf '%s\n' path-exclude=/usr/share/{doc,man,info,locale}/\* 'path-include=/usr/share/doc/*/copyright' \
    >/etc/dpkg/dpkg.cfg.d/belljar
  mkdir -p /usr/share/man/man{1..8}
  apt-get update --quiet --error-on=any
}

install_node() {
  [[ -s $node_list ]] || return 0
  python3 "$here/fetch.py" "$node_list" /opt/node
  ln -sf /opt/node/bin/{node,npm,npx} /usr/local/bin/
  ln -sf /opt/node/bin/node /usr/local/bin/nodejs
}

pip_install() {
  python3 -m pip install --break-system-packages --root-user-action=ignore --disable-pip-version-check \
    --no-cache-dir --no-compile --no-input --progress-bar=off "$@"
}

install_locked() {
  [[ -s $here/requirements.txt ]] || return 0
  pip_install --require-hashes --only-binary=:all: --no-deps --ignore-installed --requirement "$here/requirements.txt"
  compile_python
}

compile_python() {
  # Some packages ship files that are not meant to compile, such as templates.
  python3 -m compileall -qq -j 0 -x /tests/ /usr/local/lib/python3* || true
}

# Node looks for node_modules in each folder above a script, for `require` and `import` alike. So / serves them all.
install_npm() {
  mkdir -p /opt/npm
  npm install --prefix /opt/npm --cache /tmp/npm --omit-lockfile-registry-resolved --no-audit --no-fund \
    --no-update-notifier -- "$@"
  # It records where each package came from, which may be a private mirror.
  rm -f /opt/npm/node_modules/.package-lock.json
  ln -sfn opt/npm/node_modules /node_modules
  local command
  for command in /opt/npm/node_modules/.bin/*; do
    if [[ -e $command ]]; then ln -sf "$command" /usr/local/bin/; fi
  done
}

install_all() {
  local apt pip npm helper
  mapfile -t apt <"$here/apt.txt"
  mapfile -t pip <"$here/pip.txt"
  mapfile -t npm <"$here/npm.txt"
  if ((${#apt[@]} > 0)); then
    step "Reading Debian's package lists"
    prepare_apt
  fi
  if [[ -s $here/requirements.txt || -s $node_list ]]; then
    step "Installing Python"
    apt_install python3-pip ca-certificates zstd
    trust_authorities
  fi
  # dpkg keeps one core busy, so these two take another.
  { install_locked && install_node; } >/tmp/beside.log 2>&1 &
  helper=$!
  if ((${#apt[@]} > 0)); then
    step "Installing Debian packages"
    apt_install "${apt[@]}"
  fi
  wait "$helper" || { cat /tmp/beside.log && false; }
  if ((${#pip[@]} > 0)); then
    step "Installing Python packages"
    pip_install -- "${pip[@]}"
    compile_python
  fi
  if ((${#npm[@]} > 0)); then
    step "Installing npm packages"
    install_npm "${npm[@]}"
  fi
}

use_network_settings
install_all
step "Building caches"
bash "$here/finish.sh"
