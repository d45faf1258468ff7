#!/usr/bin/env bash
# The one command that the deploy key may run. In authorized_keys:
#   restrict,command="/srv/beavers/deploy/deploy.sh ghcr.io/acme/beavers" ssh-ed25519 AAAA...
# The caller sends a digest and nothing else, so it can only choose among that repository's images.
set -euo pipefail

readonly DEPLOYED=0 NOT_DEPLOYED=1 REFUSED=2 DOWN=3
readonly repository=${1:?Give the repository of the image as the argument, in authorized_keys.}
readonly digest=${SSH_ORIGINAL_COMMAND:-}
readonly engine=${BEAVERS_ENGINE:-docker} patience=${BEAVERS_HEALTH_SECONDS:-120}

end() {
  echo "$2"
  exit "$1"
}

export LC_ALL=C
[[ $digest =~ ^sha256:[0-9a-f]{64}$ ]] ||
  end $REFUSED "Refused. Send an image's digest and nothing else: sha256: and 64 hexadecimal digits."

cd "$(dirname "$0")/.."
umask 077
# A connection that breaks must not leave a deploy half done.
trap '' HUP PIPE
exec </dev/null > >(tee --output-error=warn-nopipe -a deploy.log) 2>&1
exec 9>deploy.lock
flock --nonblock 9 || end $REFUSED 'Refused. Another deploy is running: try again when it has ended.'

# What the engine leaves running must not inherit the lock.
compose() { BEAVERS_IMAGE=$1 "$engine" compose "${@:2}" 9>&-; }
beavers() { compose "$1" run --rm --no-deps -T beavers "${@:2}"; }

start() {
  local deadline=$((SECONDS + patience)) health
  compose "$1" up --detach --no-build beavers || return
  until health=$(compose "$1" exec -T beavers node /app/bin/healthy.js 2>&1); do
    if ((SECONDS >= deadline)); then
      echo "Not healthy after $patience seconds: $health"
      compose "$1" logs --tail 20 beavers
      return 1
    fi
    sleep 1
  done
}

# Compose reads .env, so a later `compose up` by hand starts the same image.
remember() {
  { sed '/^BEAVERS_IMAGE=/d' .env | awk 1 && echo "BEAVERS_IMAGE=$1"; } >.env.new && mv .env.new .env
}

touch .env
readonly new=$repository@$digest
old=$(sed -n 's/^BEAVERS_IMAGE=//p' .env | tail -n 1 | tr -d "\r\"' ")
running=$(compose "$old" ps --quiet)

echo "$(date -u +%FT%TZ) Deploying $new"
"$engine" pull --quiet "$new" || end $NOT_DEPLOYED 'The image could not be pulled. Nothing has changed.'
# A rehearsal: an image that cannot run here, or that refuses the settings, costs no interruption.
beavers "$new" upgrade prepare || end $NOT_DEPLOYED 'The new image cannot use this home. Nothing has changed.'

echo 'Draining. A running change is allowed to finish.'
if compose "$old" stop beavers && beavers "$new" upgrade prepare && start "$new"; then
  remember "$new"
  if [[ $old == "$repository"@* && $old != "$new" ]]; then "$engine" image rm "$old" >/dev/null || true; fi
  end $DEPLOYED 'Deployed, and healthy.'
fi

# Removed, since a container that is crashing and restarting can slip past a stop. The volume stays.
compose "$new" down --timeout 30 || true
[[ -n $old$running ]] || end $DOWN 'The new image is not healthy, and there is no earlier one. Beavers is down.'
echo 'Going back to the old image.'
# The new image may have moved the database to a format that the old one refuses.
beavers "$old" upgrade undo || true
start "$old" || end $DOWN 'The old image is not healthy either. Beavers is down.'
end $NOT_DEPLOYED 'Not deployed. The old image is back, and healthy.'
