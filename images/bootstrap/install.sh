#!/bin/bash
# Within the root that unpack.sh made, has its own dpkg install the same packages properly.
set -euo pipefail
umask 022
export PATH=/usr/sbin:/usr/bin LANG=C.UTF-8 DEBIAN_FRONTEND=noninteractive

touch /var/lib/dpkg/status
cd /tmp/bootstrap/archives
# The others' scripts need /etc/passwd. Their files are all in place, so no dependency is truly unmet.
dpkg --install --force-depends,unsafe-io base-passwd_*.deb ./*.deb
