#!/usr/bin/env bash
# Builds a static archive for each platform, and their checksums, in dist/VERSION.
# Linux, which small boards run, also gets a slim archive, without diagnose, bench and tune.
set -euo pipefail

version=${1:-}
if [[ ! $version =~ ^[0-9A-Za-z][0-9A-Za-z.+-]*$ ]]; then
  echo "usage: scripts/release.sh VERSION [OS/ARCH]...    such as: scripts/release.sh v0.1.0 linux/arm64" >&2
  exit 2
fi
shift
(($#)) || set -- linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

root=$(cd "$(dirname "$0")/.." && pwd)
dist=$root/dist/$version
staging=$(mktemp -d)
trap 'rm -rf "$staging"' EXIT
mkdir -p "$dist"
cd "$staging"

# archive [slim] builds and packs one archive, for $GOOS and $GOARCH.
archive() {
  local tags=${1:-}
  local name=toolhoist_${version}_${GOOS}_$GOARCH${tags:+_$tags}
  echo "building $name" >&2
  "$root/scripts/build.sh" "$version" "$name/toolhoist$(go env GOEXE)" "$tags"
  cp -R "$root/LICENSE" "$root"/*.md "$root/docs" "$root/deploy" "$name"
  if [[ $GOOS == windows ]]; then
    zip -qr - "$name" >"$dist/$name.zip"
  else
    tar -czf "$dist/$name.tar.gz" "$name"
  fi
}

for platform in "$@"; do
  export GOOS=${platform%/*} GOARCH=${platform#*/}
  archive
  if [[ $GOOS == linux ]]; then
    archive slim
  fi
done

cd "$dist"
shasum -a 256 toolhoist_* | tee SHA256SUMS
