#!/usr/bin/env bash
# Builds the static binary that archives and images hold, for $GOOS and $GOARCH.
# With the tag slim, it leaves out diagnose, bench and tune.
set -euo pipefail

usage="usage: scripts/build.sh VERSION OUTPUT [slim]"
version=${1:?$usage}
output=${2:?$usage}
tags=${3:-}
if [[ -n $tags && $tags != slim ]]; then
  echo "$usage" >&2
  exit 2
fi
[[ $output == /* ]] || output=$PWD/$output

cd "$(dirname "$0")/.."
CGO_ENABLED=0 go build -tags "$tags" -trimpath -buildvcs=false -o "$output" \
  -ldflags "-s -w -X github.com/toolhoist/toolhoist/internal/cli.version=$version" .
