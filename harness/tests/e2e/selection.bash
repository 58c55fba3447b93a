# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Runs cases in a guest, and compares the results with expected/. Source lib.bash first.
#
# expected/KERNEL.txt and expected/PROFILE.txt list what that kernel or CPU lacks or gets wrong.
# A small kernel and a PREEMPT_RT one use the file of their series. debian.txt adds what Debian's
# configuration lacks, rt.txt what PREEMPT_RT gets wrong, and guest.txt what needs a special guest.
# Every other case has to pass.
#
#	SKIP GLOB	the case skips
#	XFAIL GLOB	it shows a known bug
#	XFAIL? GLOB	it shows a known bug if the timing or the CPU is right, and otherwise passes
#	PASS GLOB	it passes, although a line of the two kinds above matches it

EXPECTED=$TOP/harness/tests/e2e/expected

# A busy host may never run both of the guest's CPUs at once, which an overlap needs.
HOST_SKIPS='no overlap: the reader never ran'
MOST_HOST_SKIPS=3
# A rough CPU may lose too much trace in all five attempts.
ROUGH_SKIPS='the CPU overflowed|the CPU sent no PSB|crowded the workload|before its early interrupt'
MOST_ROUGH_SKIPS=20
# If the one interrupt of single-entry ToPA is always late, every case that fills a region skips.
# So does every long case on a CPU whose overflows take more than the tenth that a pass allows.
MOST_LOSSY_SKIPS=100

profiles() {
	"$PTCHECK" query profiles | cut -f1
}

# boot KERNEL CPU ARGUMENT...: leaves the TAP in the file stdout, and the rest in results/.
boot() {
	expect_exit "${EXIT:-0}" "$PTCHECK" vm --kernel "$("$TOP/ci/fetch" "$1")" --cpu "$2" \
		--out results --perf "$("$TOP/ci/fetch" perf-6.1)" "${@:3}"
}

# rules_for KERNEL CPU: prints the lines that apply, ordered so that the last match decides.
rules_for() {
	local kernel=${1#small-} kind files=("$EXPECTED/guest.txt" "$EXPECTED/${2%%,*}.txt")

	[ "$kernel" != "$1" ] || files+=("$EXPECTED/debian.txt")
	[ "$kernel" != kernel ] || kernel='kernel-6.12'
	[[ $kernel != *-rt ]] || files+=("$EXPECTED/rt.txt")
	for kind in XFAIL 'XFAIL?' PASS SKIP; do
		awk -v kind="$kind" '$1 == kind' "$EXPECTED/${kernel%-rt}.txt" "${files[@]}"
	done
}

# Prints "NAME RESULT REASONS" for each case of the file stdout that is "ok".
ok_results() {
	awk '/^# skip: / { reasons = reasons " " $0 }
	     /^ok / { print $3, ($5 ? $5 : "PASS"), reasons }
	     /^(not )?ok / { reasons = "" }' stdout
}

# On average an overflow takes half its most branches, each of which is about 4 bytes of trace.
overflows_take_a_tenth() {
	[[ $(grep -m1 '^# quirks: ' stdout) =~ ovf-gap=([1-9][0-9]*),ovf-loss=[0-9]+-([0-9]+) ]] &&
		((BASH_REMATCH[2] * 4 / 2 > BASH_REMATCH[1] / 10))
}

# expect_results KERNEL CPU
expect_results() {
	local rules rule name result reasons due wrong=0 count=0 host=0 rough=0 most=$MOST_ROUGH_SKIPS

	rules_for "$1" "$2" >rules
	mapfile -t rules <rules
	if [[ $2 == broadwell,* ]] || overflows_take_a_tenth; then
		most=$MOST_LOSSY_SKIPS
	fi
	while read -r name result reasons; do
		due=PASS count=$((count + 1))
		for rule in "${rules[@]}"; do
			# shellcheck disable=SC2053 # it is a glob
			[[ $name != ${rule#* } ]] || due=${rule%% *}
		done
		case $due:$result in
		PASS:PASS | SKIP:SKIP | XFAIL:XFAIL | 'XFAIL?:XFAIL' | 'XFAIL?:PASS') continue ;;
		esac
		if [[ $2 == *,* && $reasons =~ $ROUGH_SKIPS ]]; then
			rough=$((rough + 1))
		elif [[ $reasons =~ $HOST_SKIPS ]]; then
			host=$((host + 1))
		else
			echo "$name: expected $due, found $result $reasons"
			wrong=1
		fi
	done < <(ok_results)
	[ "$wrong" -eq 0 ] || fail "the results differ from $EXPECTED"
	[ "$host" -le "$MOST_HOST_SKIPS" ] || fail "$host cases got no overlap"
	[ "$rough" -le "$most" ] || fail "$rough cases skipped because the CPU lost trace"
	expect_line "^1\.\.$count\$"
}

# passes KERNEL CPU ARGUMENT...
passes() {
	boot "$@"
	expect_results "$1" "$2"
	tail -n 1 stdout
}

# On a CPU that writes nothing, each failure has the finding "empty", and only a case that
# checks no trace passes.
silence_fails() {
	local untraced

	EXIT=1 boot kernel-6.12 skylake,silent "$@"
	awk '{ said = said $0 "\n" }
	     /^# finding: empty:/ { empty = 1 }
	     /^not ok / && !empty { printf "%s", said; wrong = 1 }
	     /^(not )?ok / { empty = 0; said = "" }
	     END { exit wrong }' stdout || fail "these failed without the finding 'empty'"
	untraced=$("$TOP/build/tools/untraced-cases")
	awk '/^ok / && $5 != "SKIP" { print $3 }' stdout | grep -vxF "$untraced" &&
		fail "these passed without any trace"
	expect_line '^not ok '
}

# The start of a guest's command line that puts a task on each CPU which does nothing but branch.
NEIGHBOURS="taskset 1 sh -c 'while :; do :; done' & taskset 2 sh -c 'while :; do :; done' &"

# beside_neighbour KERNEL PATTERN...
beside_neighbour() {
	expect_exit 0 "$PTCHECK" vm --kernel "$("$TOP/ci/fetch" "$1")" --out results \
		--exec "$NEIGHBOURS ptcheck run ${*:2}"
	expect_no_line '^not ok '
	grep -a '^# skip' stdout | grep -vE "crowded|too small to say|$HOST_SKIPS" &&
		fail "skipped for another reason"
	tail -n 1 stdout
}
