#!/bin/bash
# Unpacks a minimal Debian in /tmp/root with the machine's apt, and leaves the packages in /tmp/bootstrap/archives.
# No code of theirs runs here. Unlike mmdebstrap this needs no chroot, which Ubuntu's AppArmor denies under bubblewrap.
set -euo pipefail
umask 022
here=${BASH_SOURCE[0]%/*} apt=/tmp/bootstrap root=/tmp/root
architecture=$(dpkg --print-architecture)

mkdir -p "$apt"/{lists/partial,archives/partial,etc/apt/{apt.conf,preferences,sources.list,trusted.gpg}.d}
touch "$apt/status"
# The machine's own copy of Debian's keys may be missing, or older than the release.
cp "$here/keys.asc" "$apt/etc/apt/trusted.gpg.d/"
export APT_CONFIG=$apt/apt.conf
cat - "$here/proxies.conf" >"$APT_CONFIG" <<END
Dir "$apt";
Dir::Cache "$apt";
Dir::State "$apt";
Dir::State::status "$apt/status";
Dir::Etc::SourceList "$here/sources.list";
APT::Architecture "$architecture";
APT::Architectures { "$architecture"; };
APT::Sandbox::User "root";
APT::Update::Error-Mode "any";
Acquire::https::CaInfo "$here/authorities.pem";
Acquire::Languages "none";
Acquire::Retries "3";
END
apt-get update --quiet
apt-get install --download-only --yes --quiet --no-install-recommends '?essential' apt usr-is-merged

merged=(bin sbin lib)
[[ $architecture != amd64 ]] || merged+=(lib64)
for folder in "${merged[@]}"; do
  mkdir -p "$root/usr/$folder"
  ln -s "usr/$folder" "$root/$folder"
done
for package in "$apt"/archives/*.deb; do
  dpkg-deb --fsys-tarfile "$package" | tar --extract --keep-directory-symlink --no-same-owner --directory "$root"
done
