# Tells the coach that tasks changed. It prints nothing, and never fails or delays the command.
[ -z "$COACH_GUARD" ] || exit 0
exec >/dev/null 2>&1
# Emptying this command's lock file lets the coach write at once. Removing it can wait.
true >"$shell_locks/$PPID"
has_changes=yes
if ! read -r _; then
  case "$3" in command:undo | command:synchronize | command:purge) ;; *) has_changes= ;; esac
fi
(
  [ -z "$has_changes" ] || { read -r address <"$address_file" &&
    curl -q -s -g --noproxy '*' -m 2 -X POST -H "@$secret_file" "$address/hooks/$person"; }
  exec rm -f "$shell_locks/$PPID"
) </dev/null &
# Taskwarrior is still writing when a command changed many tasks.
if read -r _; then cat; fi
exit 0
