#!/bin/bash
# The RayJob's work. A retried job skips the steps that are finished, and training resumes from its checkpoint.
set -euo pipefail
data="$VOLUME/articles.parquet"
run="$VOLUME/$RUN"

step() {
  local name=$1
  shift
  [ -e "$run/$name.done" ] || { "$@"; touch "$run/$name.done"; }
}

mkdir -p "$run"
step train khulasa train --base "$BASE" --data "$data" --out "$run/trained" --ray auto
step prune khulasa prune "$run/trained" --data "$data" --out "$run/pruned" --ratio "$RATIO"
step export khulasa export "$run/pruned" --out "$run/model" --precision "$PRECISION"
step upload python -m khulasa.serving.model_upload "$run/model" "$MODELS/$RUN"
