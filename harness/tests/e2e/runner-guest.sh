#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Tests the runner in a guest: the kernel's log, a panic, other TAP parsers, shards, and an ordinary
# user.
# shellcheck source=lib.bash
. "$(dirname "$0")/lib.bash"
. "$TOP/harness/tests/e2e/runs.bash"

KERNEL=$("$TOP/ci/fetch" kernel-6.12)
KUNIT=$("$TOP/ci/fetch" kunit)

every_outcome() {
	expect_exit 1 "$PTCHECK" vm --kernel "$KERNEL" --append ptcheck.outcomes --junit junit.xml \
		outcome.{pass,fail,skip,xfail,timeout,chatter,warn,taint,hostile,panic,retry}
	cp stdout run.tap
	expect_equal "pass fail skip xfail fail pass fail fail fail fail pass" "$(json '.cases[].outcome')"
	expect_equal "timeout kernel-log kernel-log crash" "$(json '.cases[4, 6, 7, 9].findings[0].kind')"
	expect_line '^# finding: kernel-log: the kernel became tainted U'
	expect_line '^# log: .*Kernel panic'
}
check "a WARN, a taint and a panic each fail their own case, and the run goes on" every_outcome

# boots_for CASE...: prints how many guests these cases need.
boots_for() {
	printf '#!/bin/sh\necho "$*" >>boots\nexec "%s" "$@"\n' "$("$TOP/ci/fetch" qemu)" >qemu
	chmod +x qemu
	rm -f boots
	QEMU=$PWD/qemu expect_exit 1 "$PTCHECK" vm --kernel "$KERNEL" --jobs 1 --out counted "$@"
	grep -c -e -kernel boots
}

risky_finding() {
	expect_equal 2 "$(boots_for outcome.{fail,risky,pass})"
}
check "a finding of a risky case gives the next one a new guest, and another finding does not" risky_finding

absent_int3() {
	expect_equal 2 "$(boots_for --append ptcheck.outcomes outcome.int3)"
	expect_line '^# note: QEMU ran an INT3 that the kernel had already replaced'
	expect_line '^# finding: kernel-log: Oops: int3'
}
check "an oops for an INT3 that is not there gets one more guest, and fails if it returns" absent_int3

# The first boot gives only such an oops, and the second is real.
absent_int3_at_boot() {
	local real

	real=$("$TOP/ci/fetch" qemu)
	cat >qemu <<-END
		#!/bin/bash
		[[ -e oopsed || ! \$* =~ id=console,path=([^ ,]*) ]] && exec "$real" "\$@"
		touch oopsed
		printf '%s\n' 'Oops: int3: 0000 [#1] SMP' 'Code: 66 <90> c3' \\
			'Kernel panic - not syncing: Fatal exception' >"\${BASH_REMATCH[1]}"
	END
	chmod +x qemu
	QEMU=$PWD/qemu expect_exit 0 "$PTCHECK" vm --kernel "$KERNEL" --out counted outcome.pass
	[ -e oopsed ]
}
check "a boot that ends in such an oops is repeated" absent_int3_at_boot

prove_agrees() {
	expect_exit 1 prove --exec cat run.tap
	expect_line 'Tests: 11 Failed: 6\)'
	expect_line 'Failed tests: +2, 5, 7-10$'
	expect_line 'less 1 skipped subtest'
	expect_no_line 'Parse errors'
}
check "prove counts as we do" prove_agrees

# KUnit's parser counts an XFAIL as a pass. Bad input can make it loop and use up memory.
kunit_agrees() {
	ulimit -v 2000000
	mkdir -p tools/testing
	cp -r "$KUNIT" tools/testing/kunit # it runs only from such a path
	expect_exit 1 timeout 60 python3 -B tools/testing/kunit/kunit.py parse "$PWD/run.tap"
	expect_line 'Ran 11 tests: passed: 4, failed: 6, skipped: 1$'
}
check "kunit_parser.py counts as we do" kunit_agrees

hostile_log() {
	local text='<b>&amp;"]]> \xff\xfe'

	xmllint --xpath 'string(//testcase[@name="outcome.warn"]/failure)' junit.xml | grep -qF "$text"
	jq -r '.cases[6].log[]' results/results.json | grep -qF "$text"
}
check "JUnit and JSON stay valid with markup and raw bytes in the kernel's log" hostile_log

shards_equal_whole() {
	local names=('open.config.*' 'stream.thread.*.aux-16k.fault' mapping.fresh outcome.{fail,skip})
	local essence='.verdict, .totals, .plan, (.cases[] | .name, .outcome, .findings, .reasons)'

	expect_exit 1 "$PTCHECK" vm --kernel "$KERNEL" --out whole "${names[@]}"
	expect_exit 1 env HOME="$WORK" XDG_CACHE_HOME="${XDG_CACHE_HOME:-$HOME/.cache}" \
		parallel --will-cite -q "$PTCHECK" vm --kernel "$KERNEL" --shard '{}/4' \
		--out 'shard-{}' "${names[@]}" ::: 1 2 3 4
	expect_exit 1 "$PTCHECK" merge --out merged shard-{1,2,3,4}
	diff <(jq "$essence" whole/results.json) <(jq "$essence" merged/results.json)
	expect_equal "8 1" "$(json '.totals | .pass, .fail' merged)"
}
check "four shards run by GNU parallel and merged equal one whole run" shards_equal_whole

# Uses "ptcheck run" inside the guest, as it would be used on bare metal.
run_in_guest() {
	cat >inside <<-'END'
		cd /tmp
		ptcheck doctor >/out/doctor
		sysctls() { cat /proc/sys/kernel/perf_event_paranoid /proc/sys/kernel/perf_event_mlock_kb; }
		sysctls >/out/before
		ptcheck run --out /out/root open.unpriv.levels accounting.lowered accounting.unlimited
		sysctls >/out/after
		as_user() { setpriv --reuid 1000 --regid 1000 --clear-groups "$@"; }
		as_user ptcheck run --out user accounting.refund.aux accounting.twice open.unpriv \
			stream.thread stream.system stream.aux-64m
		cp -r user /out
		echo 3 >/proc/sys/kernel/perf_event_paranoid
		as_user ptcheck doctor >/out/denied
		echo "exit $?" >>/out/denied
	END
	sed -i "s|setpriv|$(command -v setpriv)|" inside
	expect_exit 0 "$PTCHECK" vm --kernel "$KERNEL" --out guest --with "$PTCHECK" --with setpriv \
		--with "$WORK/inside" --exec "sh '$WORK/inside'"
	expect_line '^result: this machine and user can trace' guest/doctor
	expect_equal "pass pass pass" "$(json '.cases[].outcome' guest/root)"
	cmp guest/before guest/after
	expect_equal "pass skip pass pass skip skip" "$(json '.cases[].outcome' guest/user)"
	expect_line "^# skip: CPU-wide tracing needs root or 'sysctl kernel.perf_event_paranoid=0'" guest/user/results.tap
	expect_line "^# skip: .*'ulimit -l [0-9]+'" guest/user/results.tap
	expect_line '^problem: .*perf_event_paranoid=2.*it is 3' guest/denied
	expect_line '^exit 4$' guest/denied
}
check "an ordinary user is told what is missing, and a changed sysctl is put back" run_in_guest
