#!/bin/sh
# Installs the Debian packages that the tests need and this machine lacks.
set -eu
PATH=$PATH:/usr/sbin
missing=
needs() {
    package=$1
    shift
    for program; do
        command -v "$program" > /dev/null && return
    done
    missing="$missing $package"
}

needs make make
needs git git
needs curl curl
needs openssl openssl
needs perl perl
needs util-linux unshare
needs bubblewrap bwrap
needs chromium chromium chromium-browser
needs nginx nginx
needs systemd systemd-analyze
needs nodejs node micromamba
needs npm npm micromamba
"${PYTHON:-python3}" -c 'import ensurepip' 2> /dev/null || missing="$missing python3-venv"
[ -n "$missing" ] || exit 0

echo "The tests need these Debian packages, or their like:$missing"
command -v apt-get > /dev/null || exit 1
as_root=$([ "$(id -u)" = 0 ] || echo sudo)
# The tests start their own nginx, so Debian must not start one.
if [ ! -e "${policy:=/usr/sbin/policy-rc.d}" ]; then
    trap '$as_root rm -f "$policy"' EXIT
    printf '#!/bin/sh\nexit 101\n' | $as_root install -m 755 /dev/stdin "$policy"
fi
$as_root apt-get update --quiet=2
$as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install --quiet=2 --yes --no-install-recommends $missing > /dev/null
