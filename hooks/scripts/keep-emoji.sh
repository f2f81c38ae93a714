# Taskwarrior corrupts emoji that an earlier hook printed as \u escapes, as Timewarrior's does.
# This writes them out again.
while IFS= read -r line; do task=$line; done
case "$task" in
  *'\ud'* | *'\uD'*)
    printf '%s\n' "$task" | "$python" -I -S -X utf8 -c \
      'import json; print(json.dumps(json.loads(input(), strict=False), ensure_ascii=False))'
    ;;
  *) printf '%s\n' "$task" ;;
esac
