#!/usr/bin/env bash
# Stands in for docker, with its state in files. An image's nature is the digit that its digest repeats:
# 1 and 2 are good; 3 is never healthy; 4 also migrates the database; 5 cannot run; 6 is not in the registry.
set -eu
cd engine
image=${BEAVERS_IMAGE:-${*: -1}}
nature=${image: -1}
note() { echo "$1 $nature" >>calls; }

case "$*" in
  pull*) note pull && [ "$nature" != 6 ] ;;
  'image rm'*) note remove ;;
  'compose ps'*) cat running ;;
  'compose stop'* | 'compose down --timeout 30')
    note stop
    while [ -e draining ]; do sleep 0.05; done
    : >running
    ;;
  'compose up'*)
    note up
    echo "$nature" >running
    [ "$nature" != 4 ] || echo new >format
    ;;
  'compose run'*'upgrade prepare') note prepare && [ "$nature" != 5 ] && cp format copy ;;
  'compose run'*'upgrade undo') note undo && cp copy format ;;
  'compose exec'*) grep -q '[12]' running && grep -q old format && [ ! -e outage ] ;;
  'compose logs'*) echo 'What Beavers logged' ;;
  *) echo "Unexpected: $*" >&2 && exit 99 ;;
esac
