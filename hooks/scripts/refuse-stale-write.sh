# Refuses a write by the coach if the task has changed since the coach read it.
IFS= read -r old
IFS= read -r new
if [ -n "$COACH_EXPECTED" ]; then
  case "$old" in *"\"uuid\":\"$COACH_UUID\""*)
    IFS= read -r expected <"$COACH_EXPECTED"
    if [ "$old" != "$expected" ]; then
      echo "CAS Coach read an older version of this task"
      exit 1
    fi
  esac
fi
printf '%s\n' "$new"
