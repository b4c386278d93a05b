#!/usr/bin/env bash
# ./spark-submit.sh [spark-submit's options] jobs/JOB.py [the job's options]
# Sets up the Python environment on first use, applies conf/, and calls spark-submit. For a
# cluster it also packs the executors' environment, and ships it with --archives.
#   ./spark-submit.sh --setup   only sets up the environment; add "dev" for the tests' packages
#   PARASPARK_VENV              the environment's folder (default: .venv)
#   PARASPARK_PYTHON            the Python to make it with (default: the first suitable one on PATH)
#   PARASPARK_SHIP_TORCH=1      ship torch too, for a model whose encoder does not run in int8
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=${PARASPARK_VENV:-$root/.venv}
[[ $venv == /* ]] || venv=$PWD/$venv

fail() {
  echo "Error: $*" >&2
  exit 2
}

check_java() {
  local java=${JAVA_HOME:+$JAVA_HOME/bin/}java banner
  local fix="Spark needs Java 17 or newer. Install it (Debian, Ubuntu: apt install \
default-jre-headless; macOS: brew install openjdk@17), or point JAVA_HOME at it."
  banner=$("$java" -version 2>&1) || fail "Java was not found as \"$java\". $fix"
  [[ $banner =~ version\ \"(1\.)?([0-9]+) ]] || fail "\"$java\" is not working. $fix"
  ((BASH_REMATCH[2] >= 17)) || fail "\"$java\" is Java ${BASH_REMATCH[2]}. $fix"
}

is_suitable() {
  "$1" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null
}

find_python() {
  local python candidates=(python3 python3.13 python3.12 python3.11 python)
  [[ -z ${PARASPARK_PYTHON:-} ]] || candidates=("$PARASPARK_PYTHON")
  for python in "${candidates[@]}"; do
    if is_suitable "$python"; then
      echo "$python"
      return
    fi
  done
  fail "paraspark needs Python 3.11, 3.12 or 3.13, and ${candidates[0]} is" \
    "$("${candidates[0]}" --version 2>/dev/null || echo missing). Install one of them, and put" \
    "it on PATH or name it in PARASPARK_PYTHON."
}

# A job that needs torch asks for it, with "--setup torch".
extra=
[[ ${1:-} != --setup ]] || extra=${2:-}
[[ $extra =~ ^(dev|torch)?$ ]] || fail "--setup takes dev or torch, not \"$extra\"."
# The stamp is written last, so an interrupted install is taken up again by the next call.
stamp=$venv/.paraspark-installed${extra:+-$extra}
wanted="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"

is_installed() {
  [[ -x $venv/bin/python && -f $stamp && $(<"$stamp") == "$wanted" ]]
}

install() {
  local python package
  [[ $(uname -sm) != "Darwin x86_64" ]] ||
    fail "paraspark can't be installed on an Intel Mac: onnxruntime has no wheels for" \
      "it. Use a Linux container. On Apple silicon, use a shell that is not under Rosetta."
  if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
    python=$(find_python)
    "$python" -m venv "$venv" ||
      fail "$python could not create $venv. On Debian or Ubuntu: apt install python3-venv."
  fi
  is_suitable "$venv/bin/python" ||
    fail "$venv does not hold Python 3.11, 3.12 or 3.13. Delete it, and run this again."
  if command -v flock >/dev/null; then
    exec 9>"$venv/.paraspark-lock"
    flock 9
    ! is_installed || return 0
  fi
  echo "Installing paraspark${extra:+[$extra]} into $venv. This takes a few minutes, once." >&2
  # pip writes RECORD last. Without this, it would take a half-written package for a whole one.
  shopt -s nullglob
  for package in "$venv"/lib/python*/site-packages/*.dist-info; do
    [[ -f $package/RECORD ]] || rm -r "$package"
  done
  "$venv/bin/python" -m pip install --constraint "$root/constraints.txt" \
    --editable "${root}[connect,delta${extra:+,$extra}]" >"$venv/install.log" 2>&1 || {
    tail -n 5 "$venv/install.log" >&2
    fail "The install failed; see $venv/install.log. Run this again to resume it."
  }
  echo "$wanted" >"$venv/.paraspark-installed"
  echo "$wanted" >"$stamp"
  echo "Installed. For the command paraspark: source $venv/bin/activate" >&2
}

(($#)) || fail "Name a job, as in: $0 jobs/arabic_kmeans.py"
check_java
is_installed || (install)
[[ $1 != --setup ]] || exit 0

export PATH=$venv/bin:$PATH PARASPARK_LAUNCHER=$root/spark-submit.sh PARASPARK_VENV=$venv
export SPARK_CONF_DIR=${SPARK_CONF_DIR:-$root/conf}
# In the C locale, which is cron's, Java garbles every path that is not ASCII.
if [[ $(locale charmap 2>/dev/null) != UTF-8 ]]; then
  export LC_ALL=C.UTF-8
  [[ $(uname -s) != Darwin ]] || export LC_ALL=en_US.UTF-8 # Older macOS lacks the other.
fi
exec "$venv/bin/python" -P -m paraspark.cli.submit "$@"
