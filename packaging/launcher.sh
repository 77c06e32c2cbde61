#!/bin/sh
# Signalbox @RELEASE@ for Linux on @MACHINE@. A gzipped tar of Python and the program follows.
_build=@BUILD@

fail() {
    echo "signalbox: $1" >&2
    exit 1
}

# Nothing reads `unpacked`, so a cleaner that goes by age takes it with the first files to go.
is_whole() {
    [ -f "$_home/unpacked" ] && [ -f "$_home/bin/python3" ]
}

unpack() (
    umask 077
    [ "$(uname -sm)" = "Linux @MACHINE@" ] || fail "this file is for Linux on @MACHINE@"
    for tool in flock gzip tail tar; do
        command -v $tool > /dev/null || fail "the first start needs the $tool program"
    done
    mkdir -p "$_cache" && [ -w "$_cache" ] || fail "cannot write to $_cache. $_advice"
    [ -O "$_cache" ] || fail "$_cache belongs to another user. $_advice"
    exec 9> "$_cache/unpack.lock" && flock 9 || exit
    is_whole && exit # another start was first
    draft=$_cache/unpack.tmp
    rm -rf "$draft" && mkdir "$draft" || exit
    trap 'rm -rf "$draft"' EXIT
    mkdir "$draft/$_build" && : > "$draft/$_build/unpacked" &&
        said=$(tail -c +@OFFSET@ "$0" | (cd "$draft" && tar -xzomf - 2>&1)) && sync -f "$draft" &&
        { [ ! -d "$_home" ] || mv "$_home" "$draft/earlier"; } && mv "$draft/$_build" "$_home" ||
        fail "cannot unpack into $_cache. Either its disk is full, or $0 is damaged
$(printf '%s\n' "$said" | head -n 2)"
)

_advice="Name a folder of your own in SIGNALBOX_CACHE"
_cache=${SIGNALBOX_CACHE:-${CACHE_DIRECTORY:+${CACHE_DIRECTORY%%:*}}}
if [ -z "$_cache" ]; then
    [ -n "$XDG_CACHE_HOME$HOME" ] || fail "HOME is not set. $_advice"
    _cache=${XDG_CACHE_HOME:-$HOME/.cache}/signalbox
fi
case $_cache in /*) ;; *) _cache=$PWD/$_cache ;; esac
_home=$_cache/$_build

is_whole || unpack || exit
[ -O "$_home" ] || fail "$_home belongs to another user. $_advice"
[ -x "$_home/bin/python3" ] || fail "cannot run $_home/bin/python3. Is it mounted noexec? $_advice"
exec "$_home/bin/python3" -I "$_home/start.py" "$0" "$@"
