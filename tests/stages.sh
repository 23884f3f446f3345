# shellcheck shell=bash
# Runs a script's stages, going on after a failure, and closes with their times and counts.
# Sourced. $SCRATCH is a folder that goes when the script ends.

SCRATCH=$(mktemp -d)
trap 'rm -rf --one-file-system "$SCRATCH"' EXIT
export AWS_EC2_METADATA_DISABLED=true PYTHONDONTWRITEBYTECODE=1

# Prints "PASSED FAILED SKIPPED" from the last count in a log: meson's, pytest's or a plain one.
# A log that has none is $2 checks.
counts_in() {
	awk -v passed="$2" '
		/^Ok: +[0-9]+/ { passed = $2; failed = skipped = 0 }
		/^(Fail|Timeout|Unexpected Pass): +[0-9]+/ { failed += $NF }
		/^Skipped: +[0-9]+/ { skipped = $2 }
		/^[0-9]+ (passed|failed|skipped|errors?)(,| in |$)/ {
			passed = failed = skipped = 0
			for (i = 2; i <= NF; i++) {
				if ($i ~ /^passed/) passed += $(i - 1)
				if ($i ~ /^(failed|error)/) failed += $(i - 1)
				if ($i ~ /^skipped/) skipped += $(i - 1)
			}
		}
		END { print passed + 0, failed + 0, skipped + 0 }' "$1"
}

run_and_record() {
	local checks=$1 name=$2 start=$SECONDS status=0 log passed failed skipped

	log=$(mktemp -p "$SCRATCH")
	printf '\n== %s\n' "$name"
	(set -o pipefail && "${@:3}" </dev/null 2>&1 | tee "$log") || status=$?
	read -r passed failed skipped < <(counts_in "$log" $((status ? 0 : checks)))
	((status && !failed)) && failed=1
	echo "$((SECONDS - start)) $passed $failed $skipped $name" >>"$SCRATCH/stages"
	return $status
}

# stage NAME COMMAND...: a test runner, or a single check.
stage() {
	run_and_record 1 "$@" || true
}

# prepare NAME COMMAND...: checks nothing, and ends the script if it fails.
prepare() {
	run_and_record 0 "$@" || finish
}

finish() {
	echo
	awk '
		{
			passed += $2; failed += $3; skipped += $4
			printf "%5d s %6d ok %4d bad ", $1, $2, $3
			$1 = $2 = $3 = $4 = ""
			print substr($0, 4)
		}
		END {
			printf "%d passed, %d failed", passed, failed
			print skipped ? ", " skipped " skipped" : ""
			exit failed || !passed
		}' "$SCRATCH/stages"
	exit
}

# Python, from the prefix $ICEBERGFS_PEERS with its programs on PATH, or else Debian's.
python() {
	if [[ ${ICEBERGFS_PEERS:-} ]]; then
		PATH=$ICEBERGFS_PEERS/bin:$PATH "$ICEBERGFS_PEERS/bin/python" "$@"
	else
		/usr/bin/python3 "$@"
	fi
}

# pytest_on BINARY ARGUMENT...; one worker more than processors, as mounts spend time waiting.
pytest_on() {
	ICEBERGFS=$1 python -m pytest -q -n $(($(nproc) + 1)) --dist loadfile "${@:2}"
}
