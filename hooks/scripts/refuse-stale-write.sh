# Refuses a write by the coach if the task has changed since the coach read it.
IFS= read -r old
IFS= read -r new
is_expected() {
  while IFS= read -r expected; do [ "$old" != "$expected" ] || return 0; done <"$COACH_EXPECTED"
  return 1
}
for uuid in $COACH_UUIDS; do
  case "$old" in *"\"uuid\":\"$uuid\""*)
    is_expected || { echo "CAS Coach read an older version of this task"; exit 1; }
  esac
done
printf '%s\n' "$new"
