# Waits for a write by the coach to end, or one write could erase the other.
# A `task` that one of your hooks starts during the coach's call must not wait for that call.
[ -z "$COACH_GUARD" ] || exit 0
exec >/dev/null 2>&1
echo >"$shell_locks/$PPID"
waits=0
while read -r coach <"$coach_lock" && kill -0 "$coach"; do
  # A coach that hangs in mid-write loses its lock, so it holds up only one command.
  [ $((waits += 1)) -le 300 ] || rm -f "$coach_lock" || break
  sleep 0.01
done
exit 0
