#!/usr/bin/env bash
# conf/nightly.sh ROOT [DAY [spark-submit's options]]
# Scores ROOT/incoming/DAY into ROOT/scored/DAY. ROOT is a folder or a Hadoop URI that every node
# reaches, and DAY is yesterday unless given. A retry is safe: a finished day is done again only if
# its input has changed.
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
root=${1:?Name the folder that holds incoming/.}
day=${2:-$(date --date=yesterday +%F)}

exec "$project/spark-submit.sh" --properties-file "$project/conf/cluster.conf" "${@:3}" \
  "$project/jobs/score.py" --input "$root/incoming/$day" --output "$root/scored/$day" \
  --cache "$root/cache" --skip-finished --overwrite
