# shellcheck shell=bash
# Set-up for scripts/run, scripts/test and .ci/run. It must work in macOS's bash 3.2.

root=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd -P)
venv=$root/.venv
tools=$root/.tools

say() { echo "cas-coach: $*" >&2; }

fail() {
  say "$@"
  exit 1
}

has() { command -v "$1" >/dev/null; }

# Runs a command, leaving stdin and stdout to the program that comes after it.
without_stdio() { "$@" </dev/null >&2; }

as_root() {
  if [[ $EUID == 0 ]]; then "$@"; else sudo "$@"; fi
}

apt_install() {
  if [[ $EUID != 0 ]] && ! has sudo; then
    say "There is no sudo here. As root, run: apt-get install $*"
    return 1
  fi
  say "Installing with apt-get: $*"
  # One unreachable source fails the update, though the others may have all that is needed.
  as_root apt-get -qq update || say "Some package lists could not be updated."
  as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 \
    install --no-install-recommends "$@" >/dev/null
}

# Installs those of the named programs that are not on PATH.
need_programs() {
  local program missing=()
  for program in "$@"; do
    has "$program" || missing+=("$program")
  done
  [[ ${#missing[@]} != 0 ]] || return 0
  if has apt-get; then
    apt_install "${missing[@]/#task/taskwarrior}" || fail "Could not install: ${missing[*]}"
  elif has brew; then
    say "Installing with Homebrew: ${missing[*]}"
    brew install "${missing[@]}"
  else
    fail "Missing: ${missing[*]} (task is Taskwarrior 2.6 or 3.x). Install that, or Homebrew, and try again."
  fi
}

# The on-exit hook calls curl. Any further programs are installed in the same go.
need_taskwarrior() {
  if [[ -n ${COACH_TASK_BIN:-} ]]; then
    need_programs curl "$@"
  else
    need_programs task curl "$@"
  fi
}

# Debian and Ubuntu do not package uv, so there it comes from pip.
need_uv() {
  export PATH=$tools/bin:$PATH
  if uv --version >/dev/null 2>&1; then return; fi
  if has brew; then
    need_programs uv
    return
  fi
  if has apt-get && ! python3 -c 'import ensurepip' 2>/dev/null; then
    apt_install python3-venv ca-certificates || fail "Could not install Python."
  fi
  has python3 || fail "Missing: Python. Install Python 3.11 or later, or uv, and try again."
  say "Installing uv into $tools"
  python3 -m venv --clear "$tools/uv"
  "$tools/uv/bin/pip" install --quiet --disable-pip-version-check uv
  mkdir -p "$tools/bin"
  ln -sf ../uv/bin/uv "$tools/bin/uv"
  hash -r
}

# need_packages NAME ARGS runs `uv pip install ARGS` into .venv at the pinned versions, unless it
# has done so since pyproject.toml and the pins last changed.
need_packages() (
  cd "$root" || exit
  name=$1
  shift
  stamp=$venv/$name.installed
  wanted="$root $(cat pyproject.toml requirements*.txt | cksum)"
  if [[ -x $venv/bin/python && -f $stamp && $(<"$stamp") == "$wanted" ]]; then return; fi

  need_uv
  # Trust the certificates that the machine trusts, as apt-get and brew do.
  export UV_SYSTEM_CERTS=${UV_SYSTEM_CERTS:-true}
  if ! "$venv/bin/python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
    say "Making $venv (uv fetches Python if this machine has no 3.11 or later)"
    rm -rf "$venv"
    uv venv --quiet --relocatable --python '>=3.11' "$venv"
  fi
  say "Installing the Python packages ($name) into $venv"
  uv pip install --quiet --python "$venv" --compile-bytecode \
    --constraint requirements.txt --constraint requirements-agent-sdk.txt "$@"
  echo "$wanted" >"$stamp"
)

need_extra() { need_packages "$1" --editable ".[$1]"; }

# Ubuntu's Chromium is a snap and Homebrew's is unsigned, so it is installed on Debian alone.
want_chromium() {
  if has chromium || has chromium-browser; then return; fi
  if grep -qsx 'ID=debian' /etc/os-release && apt_install chromium; then return; fi
  say "There is no chromium on PATH, so the browser tests will be skipped."
}

set_up_tests() {
  need_taskwarrior git
  want_chromium
  need_uv
  need_packages core --editable .
  need_extra agent-sdk
  need_extra postgres
  need_packages dev --requirement requirements-dev.txt
  export PATH=$venv/bin:$PATH
}
