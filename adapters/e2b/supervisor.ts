/** Process ids of its own make a command's processes end together. The user namespace also puts sudo out of action. */
export const ISOLATE = 'unshare --user --map-current-user --pid --fork --kill-child --mount-proc setsid';

/**
 * Ends the command, whose id comes on the input, when its time is up or the sandbox passes a limit. The input closes
 * when the command ends. What counts is every process in a namespace: all commands and services, but not the template's
 * own. A sandbox that is already too full may still be read and tidied, so disk counts only while it grows.
 */
const WATCH = `
now_ms() {
  IFS='. ' read -r seconds hundredths _ </proc/uptime
  now=$((seconds * 1000 + 10#$hundredths * 10))
}

passed_limit() {
  cat /proc/[0-9]*/status 2>/dev/null | awk -v kb="$((memory_mb * 1024))" -v most="$processes" '
    /^NSpid:/ { ours = NF > 2 && $NF != 1; count += ours }
    /^(RssAnon|VmSwap):/ && ours { used += $2 }
    END { if (count > most) print "processes"; else if (used > kb) print "memoryMb" }'
}

disk_grew_past_limit() {
  local before=$disk
  disk=$(disk_used)
  ((disk > disk_ceiling && disk > before))
}

watch() {
  local pid now deadline passed strikes=0
  read -r pid
  now_ms
  deadline=$((now + timeout_ms))
  while read -r -t 0.2; (($? > 128)); do
    passed=$(passed_limit)
    disk_grew_past_limit && passed=diskMb
    if [[ $passed ]]; then
      ((++strikes < strikes_allowed)) && passed=
    elif ((disk <= disk_ceiling)); then
      strikes=0
    fi
    now_ms
    [[ ! $passed ]] && ((timeout_ms > 0 && now >= deadline)) && passed=time
    if [[ $passed ]]; then
      tell passed "$passed"
      kill -KILL "$pid"
      return
    fi
  done
  disk_grew_past_limit && tell passed diskMb
}
`;

/**
 * The first process of a namespace ignores signals from within it, so the command is the second. `ulimit` counts
 * threads, and only has to hold a runaway back until the watcher looks.
 */
const SUPERVISE = `
first_process='
  exec 4>&-
  ulimit -u $(($1 * 8 + 256))
  (cd "$2" 2>&1 && source "$3/variables" && exec bash "$3/command" 2>&1)
  status=$?
  eval "$4"
  exit $status'

supervise() {
  disk=$(disk_used)
  (
    exec 4> >(watch >&2)
    echo $BASHPID >&4
    exec ${ISOLATE} bash -c "$first_process" init "$processes" "$cwd" "$job" "$1" 2>/dev/null
  )
}
`;

/** envd puts commands in a control group whose limit is the template's memory. */
const RUN = `
kills_for_memory() { grep -s '^oom_kill ' /sys/fs/cgroup/user/memory.events; }

kills_before=$(kills_for_memory)
echo
{ supervise ''; tell status $?; } | tee >(tell bytes "$(wc -c)") | tail -c "$keep_bytes" | base64 -w 0
[[ $(kills_for_memory) == "$kills_before" ]] || tell exhausted memory
`;

/** Prints the end of the command's output in base64, as its last line. */
export const RUN_SCRIPT = WATCH + SUPERVISE + RUN;

export const SERVE_SCRIPT = `${WATCH}${SUPERVISE}supervise 'sleep infinity'`;
