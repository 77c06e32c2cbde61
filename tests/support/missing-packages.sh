#!/bin/sh
# Prints the Debian packages that the tests need and this machine lacks.
PATH=$PATH:/usr/sbin
needs() {
    package=$1
    shift
    for program; do
        command -v "$program" > /dev/null && return
    done
    printf '%s ' "$package"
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
"${PYTHON:-python3}" -c 'import ensurepip' 2> /dev/null || printf 'python3-venv '
