# Runs one of your on-exit hooks. The command is over by now, so its failure refuses nothing.
"$hook" "$@" >/dev/null
exit 0
