#!/usr/bin/env bash
# The experiments of the Dseptor paper, on simulated data: the solver comparison, the bounds over
# time, and each technique switched off in turn. The defaults give the comparison in the README.
# Every solver gets the core patterns. Run it again to resume.
#
#     benchmarks/paper.sh DIRECTORY [VARIABLES] [INSTANCES] [SECONDS]
set -euo pipefail
directory=${1:?name a directory for the results} variables=${2:-7} instances=${3:-10} seconds=${4:-10}

mkdir -p "$directory/data"
files=()
for seed in $(seq "$instances"); do
    table="$directory/data/n$variables-s$seed.table.csv"
    files+=("$directory/data/n$variables-s$seed.csv")
    causal-asp simulate --variables "$variables" --rows 500 --seed "$seed" -o "$table"
    causal-asp tests "$table" --prior 0.5 -o "${files[-1]}"
done

# Fill the cache of compiled kernels, so that no measured run compiles.
for strategy in auto hitting-set; do
    causal-asp solve "${files[0]}" --strategy "$strategy" --threads 1 --quiet >/dev/null
done

causal-asp compare "${files[@]}" --time-limit "$seconds" -o "$directory/solvers" \
    --solver={auto,hitting-set,usc,bb,clingo,rc2,uwrmaxsat}

causal-asp compare "${files[@]}" --time-limit "$seconds" -o "$directory/ablation" \
    --solver=hitting-set{,:no-{domain-cores,incremental-cores,partial-encoding,hardening}}
