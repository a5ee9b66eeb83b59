#!/bin/bash
# Fits what is installed to a sandbox: a read-only root, one unprivileged user, no network, screen or sound card.
# It runs again for each image on top, so each step can be repeated, and passes over what is not installed.
set -euo pipefail
here=${BASH_SOURCE[0]%/*}

has() { command -v "$1" >/dev/null; }

name_commands() {
  if has pdftohtml; then ln -sf /usr/bin/pdftohtml /usr/local/bin/pdfhtml; fi
  if has python3; then ln -sf /usr/bin/python3 /usr/local/bin/python; fi
}

wrap_converters() {
  local name
  for name in soffice libreoffice localc pandoc wkhtmltopdf wkhtmltoimage; do
    if [[ -x /usr/bin/$name ]]; then install -m 755 "$here/converter.sh" "/usr/local/bin/$name"; fi
  done
}

# Debian's policy shields a machine from Ghostscript and from large pictures. Here the sandbox does both.
free_imagemagick() {
  local policy
  for policy in /etc/ImageMagick-*/policy.xml; do
    if [[ -f $policy ]]; then echo '<policymap></policymap>' >"$policy"; fi
  done
}

silence_sound() {
  if [[ -d /usr/share/alsa ]]; then echo 'pcm.!default { type null }' >/etc/asound.conf; fi
}

# LibreOffice asks this program where Java is, and warns at each start if there is none to ask.
quiet_libreoffice() {
  local program=/usr/lib/libreoffice/program
  if [[ -d $program && ! -e $program/javaldx ]]; then
    printf '#!/bin/sh\necho %s\n' "$program" >"$program/javaldx"
    chmod 755 "$program/javaldx"
  fi
}

# LibreOffice would open HTML in Writer/Web, which leaves the first paragraph out of a PDF and cannot save DOCX.
# And it would believe a formula's stored result, which is 0 in a workbook that XlsxWriter wrote.
configure_libreoffice() {
  local registry=/etc/libreoffice/registry
  [[ -f $registry/writer.xcd ]] || return 0
  cat >"$registry/belljar.xcd" <<'END'
<?xml version="1.0"?>
<oor:data xmlns:oor="http://openoffice.org/2001/registry">
  <dependency file="writer"/>
  <oor:component-data oor:package="org.openoffice.TypeDetection" oor:name="Filter">
    <node oor:name="Filters">
      <node oor:name="HTML">
        <prop oor:name="DocumentService"><value>com.sun.star.text.TextDocument</value></prop>
      </node>
    </node>
  </oor:component-data>
  <oor:component-data oor:package="org.openoffice.Office" oor:name="Calc">
    <node oor:name="Formula">
      <node oor:name="Load">
        <prop oor:name="OOXMLRecalcMode"><value>0</value></prop>
        <prop oor:name="ODFRecalcMode"><value>0</value></prop>
      </node>
    </node>
  </oor:component-data>
</oor:data>
END
}

# A commit needs an author, and what git leaves running would be killed with the run.
configure_git() {
  has git || return 0
  git config --system user.name Belljar
  git config --system user.email belljar@localhost
  git config --system init.defaultBranch main
  git config --system gc.autoDetach false
}

cache_fonts() {
  has fc-cache || return 0
  # A cache holds while its folder's time is the same to the nanosecond, and an archive keeps only seconds.
  find -L /usr/share/fonts /usr/local/share/fonts /usr/share/texmf/fonts -type d -exec touch -d @1700000000 {} + \
    2>/dev/null || true
  fc-cache --really-force --system-only
}

forget_the_build() {
  rm -rf /usr/sbin/policy-rc.d /var/cache/apt/* /var/lib/apt/lists/* /var/cache/debconf/*-old /var/lib/dpkg/*-old \
    /var/cache/ldconfig/* /root/.[!.]* /etc/machine-id /var/lib/dbus/machine-id /etc/mailname \
    /etc/apt/sources.list /etc/apt/apt.conf.d/99mmdebstrap /usr/share/{locale,info,man/*}/*
  find /tmp /var/tmp -mindepth 1 -delete
  find /var/log -type f -delete
}

# The sandbox's user owns nothing, and whoever built the image must be able to read and remove all of it.
open_to_all() {
  find / -xdev -mindepth 1 \( -path /proc -o -path /sys -o -path /dev -o -path /tmp -o -path "$here" \
    -o -path /etc/resolv.conf -o -path /etc/hosts -o -path /etc/hostname \) -prune \
    -o \( -type d \( ! -perm -755 -o -perm /7022 \) -o -type f \( ! -perm -644 -o -perm /7022 \) \) \
    -exec chmod u+rw,a+rX,go-w,a-st {} +
}

name_commands
wrap_converters
free_imagemagick
silence_sound
quiet_libreoffice
configure_libreoffice
configure_git
cache_fonts
if has python3; then python3 "$here/fonts.py"; fi
mkdir -p /work
install -D -m 644 "$here/image.json" /usr/share/belljar/image.json
# An image on top keeps that of its toolbox.
if [[ -e $here/recipe ]]; then install -m 644 "$here/recipe" /usr/share/belljar/recipe; fi
forget_the_build
open_to_all
