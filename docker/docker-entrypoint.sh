#!/bin/sh
# Flags and config files are for the server. Anything else is a program to run.
set -eu

case ${1:--} in
-* | *.conf | *.toml) set -- cachesrv "$@" ;;
*/*) if [ -f "$1" ] && [ ! -x "$1" ]; then set -- cachesrv "$@"; fi ;;
esac
exec "$@"
