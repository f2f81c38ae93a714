# Lets the coach run only the commands of the mode that it names.
case "$COACH_GUARD $3" in
  "read command:export" | "read command:_uuids" | "import command:import") exit 0 ;;
  "config command:_show" | "config command:_get" | "sync command:synchronize") exit 0 ;;
  "write command:done" | "write command:start" | "write command:stop") exit 0 ;;
  "write command:delete") exit 0 ;;
esac
echo "CAS Coach refused $3"
exit 1
