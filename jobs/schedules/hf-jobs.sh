#!/bin/sh
# Schedules the nightly crawl on Hugging Face Jobs, a paid service. The store is kept in a bucket.
#
#   sh hf-jobs.sh ORG/BUCKET git+https://HOST/PATH/tokscan.git
set -eu
bucket=${1:?Name a bucket, as ORG/NAME}
source=${2:?Give the git URL of tokscan}

# A bucket promises neither locks nor atomic renames, so the scan runs on local disk. Copying back goes
# data first, manifest next and deletions last, which leaves a whole store at every moment.
# Exit code 3 means that work is left for the next run. A crawl that stays stuck fails `status`.
crawl='
set -eu
pip install --quiet "$TOKSCAN_SOURCE"
cd "$(mktemp -d)"
mkdir -p "$STATE/store" tokscan-store
if [ -f "$STATE/store/store.json" ]; then cp -R "$STATE/store/." tokscan-store; fi
tokscan scan --job nightly || [ $? -eq 3 ]
cp -Ru tokscan-store/*/ "$STATE/store"
cp tokscan-store/views.sql tokscan-store/store.json "$STATE/store"
for part in "$STATE"/store/*/*.parquet; do [ -f "tokscan-store/${part#"$STATE"/store/}" ] || rm "$part"; done
if [ -d tokscan-report ]; then rm -rf "$STATE/report" && cp -R tokscan-report "$STATE/report"; fi
tokscan status --max-age 2d
tokscan changes
'
hf jobs scheduled run --flavor cpu-upgrade --timeout 6h --no-concurrency --secrets HF_TOKEN \
    -e STATE=/state -e "TOKSCAN_SOURCE=$source" -v "hf://buckets/$bucket:/state" \
    "17 3 * * *" python:3.11 -- sh -c "$crawl"
