#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Tests what ptcheck explore does with a failure, with Ctrl-C, with two kernels and with a tree.
. "$(dirname "$0")/../e2e/lib.bash"
. "$TOP/harness/tests/e2e/toy-tree.bash"

QEMU=$("$TOP/ci/fetch" qemu) && kernel=${KERNEL:-$("$TOP/ci/mutants/build" 6.12)} || exit
newer=$("$TOP/ci/fetch" kernel-7) || exit
export QEMU

# search CODE MUTANT OPTION...
search() {
	expect_exit "$1" "$PTCHECK" explore --kernel "$kernel" --append "ptcheck_mutant=$2" --jobs 1 "${@:3}"
}

reported_once() {
	local rerun

	search 1 no-itrace-start --count 45 --out "a night"
	expect_equal 1 "$(grep -c '^not ok' stdout)"
	expect_line '^# finding: missing-record: '
	expect_line '^# repeat: failed ([1-5]) of \1 runs'
	expect_line '^# note: [0-9]+ more programs failed in one of the same ways'
	[ "$(grep -cvE '^(ptcheck-program|avoid) ' "a night"/program.*/program.txt)" -le 5 ]
	[ -s "$(echo "a night"/program.*/perf.data)" ]
	rerun=$(sed -n 's/^# rerun: //p' stdout)
	PATH=$TOP/build:$PATH expect_exit 1 sh -c "$rerun"
	expect_line '^# finding: missing-record: '
}
check "a bug is shrunk and reported once, and its rerun line fails too" reported_once

dying_guest() {
	search 1 null-deref --fail-fast --duration 60 --out oops
	expect_line '^# finding: kernel-log: .*NULL pointer'
	expect_equal fail "$(jq -r .verdict oops/results.json)"
}
check "an oops is a failing case" dying_guest

# The signal comes while the first failure is being shrunk.
interrupted() {
	local pid

	"$PTCHECK" explore --kernel "$kernel" --append ptcheck_mutant=not-exclusive --jobs 1 --out cut >first 2>&1 &
	pid=$!
	until compgen -G 'cut/suspects/*.txt' >/dev/null; do
		kill -0 $pid
		sleep 0.1
	done
	kill -TERM $pid
	wait $pid && fail "an interrupted search passed"
	expect_equal false "$(jq .complete cut/results.json)"
	compgen -G 'cut/corpus/*.txt' >/dev/null
	search 1 not-exclusive --count 1 --out cut
	expect_line '^# finding: open-accepted: '
	! compgen -G 'cut/suspects/*.txt'
}
check "the next search takes up the failure that an interruption cut short" interrupted

bytes_after_head() {
	printf '%s\n' 'ptcheck-program 1' 'open e0 pt t0 enabled' 'map-ring m0 e0' \
		'map-aux m1 e0 size=32k snapshot' 'burst t0 rounds='{100,5,720,1000,30} >late.txt
	expect_exit 0 "$PTCHECK" vm --kernel "$kernel" --append ptcheck_mutant=bytes-after-head --program late.txt
	expect_line '^# note: verified [0-9]+ bytes and [1-9]'
	expect_exit 1 "$PTCHECK" vm --kernel "$kernel" --append ptcheck_mutant=snapshot-head --program late.txt \
		--cpu icelake
}
check "bytes after a snapshot's head are not taken for a lap, and a wrong head still fails" bytes_after_head

same_kernel() {
	search 0 none --against "$kernel" --count 40 --out same
	expect_line '^ok 1 explore$'
}
check "a kernel does not differ from itself" same_kernel

# From Linux 6.14 the pages are mapped as PFNs, and the model allows either result.
two_kernels() {
	printf '%s\n' 'ptcheck-program 1' 'open e0 pt t0 enabled' 'map-ring m0 e0' 'burst t0' \
		'madvise m0 dontneed' >steps.txt
	search 1 none --against "$newer" --program steps.txt --out other
	expect_line '^# finding: difference: step 3 \(madvise m0 dontneed\): success on this kernel, and EINVAL'
}
check "a difference that the model allows is found and shrunk" two_kernels

# The stand-in machine is a guest whose kernel has the mutant that the commit names.
bisects() {
	cat >box/ptcheck <<-END
		#!/bin/bash
		exec "$PTCHECK" vm --kernel "$kernel" --jobs 1 \\
			--append "ptcheck_mutant=\$(cat state) ptcheck_release=\$(cat release)" "\${@:2}"
	END
	printf '%s\n' 'ptcheck-program 1' 'open e0 pt t0' 'open e1 pt t0' >twice.txt
	history none none not-exclusive not-exclusive
	XDG_CACHE_HOME=$WORK/cache expect_exit 0 "$PTCHECK" bisect --tree "$tree" --good c1 --bad c4 \
		"${stand_ins[@]}" --timeout-factor 1 --program twice.txt
	expect_line '^first bad commit: .*change 3'
	expect_line '^finding: open-accepted: '
}
check "bisect takes a program as it takes a name" bisects
