#!/usr/bin/env bash
# Builds the probe alone, tests it and measures this machine's GPUs. It uses no network.
set -uo pipefail

usage() {
  cat <<'END'
usage: kernels/probe.sh FOLDER [CMAKE_OPTION]...

Builds tenantsim-probe, tests it, measures this machine's GPUs, and writes profile.json and probe.log to FOLDER.
It finishes within PROBE_SECONDS seconds (an environment variable, 480 by default).

Exit status: 0 done, 1 a test failed, 2 bad usage, 3 it could not build, found no GPU or could not finish.
END
}

refuse() {
  echo "probe.sh: $1" >&2
  exit 2
}

case ${1:-} in
  -h | --help) usage && exit ;;
  '' | -*) usage >&2 && exit 2 ;;
esac
folder=$1
shift
limit=${PROBE_SECONDS:-480}
[[ $limit =~ ^[1-9][0-9]{0,5}$ ]] || refuse "PROBE_SECONDS is \"$limit\". Write a whole number of seconds."
profile=$folder/profile.json
log=$folder/probe.log
for file in "$profile" "$log"; do
  [[ ! -e $file && ! -L $file ]] || refuse "$file exists. Name another folder."
done
{ mkdir -p "$folder" && : >"$log"; } || refuse "cannot write in $folder. Name another folder."

sources=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
build=$(mktemp -d) || exit 3
child=
trap '[[ -z $child ]] || { kill "$child" && wait "$child"; }; rm -rf "$build"' EXIT

readonly OUT_OF_TIME=124
say() { echo "[$SECONDS s] $*" | tee -a "$log"; }

# Runs a command in the time that is left, less what killing it and clearing up may take.
step() {
  local left=$((limit - limit / 50 - 1 - SECONDS)) status
  ((left > 0)) || return $OUT_OF_TIME
  timeout --kill-after=$((limit / 100 + 1)) "$left" "$@" >>"$log" 2>&1 &
  child=$!
  wait "$child"
  status=$?
  child=
  return $((status == 137 && SECONDS >= limit - limit / 50 - 1 ? OUT_OF_TIME : status))
}

fail() {
  local status=$1 what=$2 exit_status=3
  ((status != 1)) || exit_status=${3:-3}
  tail -n 20 "$log" >&2
  if ((status == OUT_OF_TIME)); then say "$what ran out of time."; else say "$what failed. See $log."; fi
  exit "$exit_status"
}

say "Building"
[[ -n ${CUDACXX:-} ]] || command -v nvcc >/dev/null || PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
step nvidia-smi
step nvidia-smi topo -m
options=()
command -v ninja >/dev/null && options+=(-G Ninja)
# For these GPUs alone, which is quicker.
own=$(timeout 20 nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
  sed -n 's/^\([0-9]*\)\.\([0-9]\)$/\1\2-real/p' | sort -u | paste -sd ';')
[[ -z $own ]] || options+=("-DPROBE_ARCHITECTURES=$own")
# PyTorch's wheels have cuBLAS and NCCL, for a toolkit that lacks them.
wheels=$(timeout 20 python3 -c 'import nvidia; print(*nvidia.__path__, sep="\n")' 2>/dev/null | head -n 1)
[[ -z $wheels ]] || options+=("-DPROBE_FALLBACK_PREFIXES=$(printf '%s;' "$wheels"/*/)")
step cmake -S "$sources" -B "$build" ${options[@]+"${options[@]}"} "$@" || fail $? "Configuring"
step cmake --build "$build" --parallel "$(nproc)" --target probe || fail $? "The build"

say "Testing on the GPU: a quick probe, with every result compared with the CPU's"
export NCCL_DEBUG=${NCCL_DEBUG:-WARN}
step "$build/tenantsim-probe" --quick --out "$profile" || fail $? "The quick probe" 1

if [[ -d $build/tests ]]; then
  say "Testing on the CPU, and the code for several GPUs on GPU 0"
  step cmake --build "$build" --parallel "$(nproc)" --target probe_tests || fail $? "Building the tests"
  step "$build/tests/probe_tests" --gtest_brief=1 || fail $? "The tests on the CPU" 1
  step "$build/tests/probe_gpu_tests" --gtest_brief=1 || fail $? "The tests on GPU 0" 1
else
  say "Skipping the further tests: they need tests/kernels, C++20, GoogleTest and nlohmann's JSON."
fi

say "Probing in full"
step "$build/tenantsim-probe" --out "$build/full.json"
status=$?
if ((status == OUT_OF_TIME)) && ! grep -qs "wrong result" "$build/full.json"; then
  say "The full probe ran out of time, so $profile has the results of the quick probe. The log is $log."
  exit 0
fi
# One with a wrong result is kept, so that `calibrate` leaves that test out.
if ((status == 0)) || grep -qs "wrong result" "$build/full.json"; then
  { cp "$build/full.json" "$profile.$$" && mv "$profile.$$" "$profile"; } || fail 3 "Copying the profile"
  ((status == 0)) || status=1
fi
((status == 0)) || fail "$status" "The full probe" 1
say "Done. The profile is $profile, and the log $log."
