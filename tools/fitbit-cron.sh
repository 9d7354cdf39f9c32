#!/bin/sh
# The hourly job, for cron: sync, weather and forecast. The job holds its own lock.
# Cron's PATH is bare, so `recall` is sought beside this script's installation or checkout.
here=$(dirname "$(readlink -f "$0")")
case $here in
    */share/recall/tools) bin=${here%/share/recall/tools}/bin ;;
    *) bin=$here/../.venv/bin ;;
esac
PATH="$bin:$PATH:$HOME/.local/bin"
exec recall health hourly
