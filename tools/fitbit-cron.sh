#!/bin/sh
# The hourly job, for cron: sync, weather and forecast. The job holds its own lock.
PATH="$(dirname "$(readlink -f "$0")")/../.venv/bin:$PATH:$HOME/.local/bin"
exec recall health hourly
