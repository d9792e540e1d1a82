#!/usr/bin/env bash
# Runs probe.sh, given as $1, with stand-ins for CMake and for what it would build.
set -u
script=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" && mkdir bin || exit 1

cat >bin/nvidia-smi <<'END'
#!/bin/sh
printf '9.0\n9.0\n'
END
cat >bin/cmake <<'END'
#!/bin/sh
echo "cmake $*"
[ "$1" = --build ] || { mkdir "$4/tests"; exit; }
cp probe "$2/tenantsim-probe" && cp tests "$2/tests/probe_tests" && cp gpu_tests "$2/tests/probe_gpu_tests" &&
  eval "${BUILD:-}"
END
cat >probe <<'END'
#!/bin/sh
if [ "$1" = --quick ]; then echo quick >"$3"; eval "${QUICK:-}"; else echo full >"$2"; eval "${FULL:-}"; fi
END
cat >tests <<'END'
#!/bin/sh
eval "${TESTS:-}"
END
sed s/TESTS/GPU_TESTS/ tests >gpu_tests
chmod +x bin/* probe tests gpu_tests
PATH=$scratch/bin:$PATH

failed=0
# The folder, the exit status, what the profile holds, words of the log, and the environment.
expect() {
  env "${@:5}" "$script" "$1" >output 2>&1
  local status=$? profile
  profile=$(cat "$1/profile.json" 2>/dev/null)
  [[ $status == "$2" && $profile == "$3" ]] && grep -qF -- "$4" "$1/probe.log" && return
  echo "$1: exit $status, and the profile holds \"$profile\":" && cat output
  failed=1
}

expect "all well" 0 full "-DPROBE_ARCHITECTURES=90-real"
expect "all well" 2 full "Done." FULL="exit 1"
expect unbuilt 3 "" "The build failed" BUILD="exit 1"
expect wrong 1 quick "The quick probe failed" QUICK="exit 1"
expect cpu 1 quick "The tests on the CPU failed" TESTS="exit 1"
expect gpu 1 quick "The tests on GPU 0 failed" GPU_TESTS="exit 1"
expect unfinished 3 quick "The full probe failed" FULL="exit 3"
expect late 1 "wrong result" "The full probe failed" FULL='echo wrong result >"$2"; exit 1'
expect slow 0 quick "The full probe ran out of time" FULL="sleep 200" PROBE_SECONDS=8
((SECONDS < 100)) || failed=1
exit $failed
