#!/usr/bin/env bash
# Run all benchmarks that need no input files. It takes about an hour on an idle machine.
#
#     benchmarks/all.sh OUTPUT_DIRECTORY
set -euo pipefail
output_directory=$(realpath -m "${1:?OUTPUT_DIRECTORY is required}")
mkdir -p "$output_directory"
cd "$(dirname "$0")/.."

python benchmarks/search.py | tee "$output_directory/search.md"
python benchmarks/features.py | tee "$output_directory/features.md"
python benchmarks/independence.py | tee "$output_directory/independence.txt"
python -m benchmarks.accuracy --plot "$output_directory/calibration.svg" | tee "$output_directory/accuracy.md"
python -m benchmarks.pag | tee "$output_directory/pag.txt"
benchmarks/paper.sh "$output_directory/paper" 7 10 10
python benchmarks/cluster.py | tee "$output_directory/cluster.txt"
python benchmarks/edits.py | tee "$output_directory/edits.md"
python benchmarks/power.py | tee "$output_directory/power.md"
for suite in "accuracy 40" noise "size 2000 5000" "size 2000 50000" "size 10000 5000"; do
    python -m benchmarks.wide $suite
done | tee "$output_directory/wide.txt"
python benchmarks/series.py | tee "$output_directory/series.md"
for suite in sets coverage size time; do python -m benchmarks.effects $suite; done |
    tee "$output_directory/effects.txt"
