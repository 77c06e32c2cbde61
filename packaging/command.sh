#!/bin/sh
# bin/signalbox, which agents start by way of `current`. The process stays with this build.
_home=$(CDPATH='' cd -P "${0%/*}/.." && pwd) || exit
exec "$_home/bin/python3" -I -m edge "$@"
