#!/usr/bin/env bash
# Puts what the Dockerfile's last stage copies into a folder: the binary for $GOARCH, the licence, this machine's
# certificate authorities, and an empty folder for data. With the tag slim, the binary is the slim one.
set -euo pipefail

usage="usage: scripts/image-files.sh VERSION FOLDER [slim]"
version=${1:?$usage}
folder=${2:?$usage}
scripts=$(dirname "$0")

mkdir -p "$folder/data"
install -m 644 "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$folder/ca-certificates.crt"
install -m 644 "$scripts/../LICENSE" "$folder/LICENSE"
GOOS=linux "$scripts/build.sh" "$version" "$folder/toolhoist" "${3:-}"
chmod 755 "$folder/toolhoist" "$folder/data"
