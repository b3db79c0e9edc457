# shellcheck shell=bash

# `mrtrace run`. It keeps what is preloaded, which puts any sanitizer's runtime before the shim.
RUN=(env ASAN_OPTIONS=detect_leaks=0 "LD_PRELOAD=$SANITIZER_RUNTIME" mrtrace run)

run() {
	"${RUN[@]}" "$@"
}
