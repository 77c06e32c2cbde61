#!/bin/sh
# Puts the packages of package.json, and a Node to run them, into the folder given.
set -eu
mkdir -p "$1"
target=$(cd "$1" && pwd)

is_recent='process.exit(parseInt(process.versions.node) >= 18 ? 0 : 1)'
if ! { command -v npm && node -e "$is_recent"; } >/dev/null 2>&1; then
    if ! command -v micromamba >/dev/null; then
        echo "The OIDC and browser tests need Node 18 or later with npm, or micromamba to fetch them." >&2
        echo "On Debian: apt-get install nodejs npm" >&2
        exit 1
    fi
    micromamba create --quiet --yes --prefix "$target/conda" \
        --override-channels --channel conda-forge nodejs=22
    PATH="$target/conda/bin:$PATH"
fi

cp "$(dirname "$0")/package.json" "$target"
npm install --prefix "$target" --loglevel error --no-audit --no-fund --no-package-lock --ignore-scripts
ln -sf "$(node -p process.execPath)" "$target/node"
