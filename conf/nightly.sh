#!/usr/bin/env bash
# conf/nightly.sh [--mine] ROOT [DAY [spark-submit's options]]
# With --mine, de-duplicates the texts in ROOT/incoming/DAY against ROOT/store, into ROOT/mined/DAY.
# Their ids are in the column $ID_COLUMN, or else "id". Without it, scores the pairs there into
# ROOT/scored/DAY.
# ROOT is a folder or a Hadoop URI that every node reaches, and DAY is yesterday unless given. A
# retry is safe: a finished day is done again only if its input has changed, and is then replaced.
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
job=score
if [[ ${1:-} == --mine ]]; then
  job=mine
  shift
fi
root=${1:?Name the folder that holds incoming/.}
day=${2:-$(date --date=yesterday +%F 2>/dev/null || date -v-1d +%F)} # GNU's date, or macOS's.

own=(--output "$root/scored/$day")
[[ $job == score ]] ||
  own=(--output "$root/mined/$day" --store "$root/store" --night "$day" --id "${ID_COLUMN:-id}")

exec "$project/spark-submit.sh" --properties-file "$project/conf/cluster.conf" "${@:3}" \
  "$project/jobs/$job.py" --input "$root/incoming/$day" "${own[@]}" \
  --cache "$root/cache" --skip-finished --overwrite
