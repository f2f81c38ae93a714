# Runs one of your hooks by its own path, so that it finds the files beside it.
exec "$hook" "$@"
