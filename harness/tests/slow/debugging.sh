#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Tests the ways into a guest, its power states, and what a failure leaves, on the small kernel.
# shellcheck source=../e2e/lib.bash
. "$(dirname "$0")/../e2e/lib.bash"
. "$TOP/harness/tests/e2e/debugging.bash"

# Either variable may name a build directory that is there already.
SMALL=${SMALL:-$("$TOP/ci/fetch" small-kernel)}
MUTANTS=${MUTANTS:-$("$TOP/ci/mutants/build")}
MUTANTS=${MUTANTS%/arch/x86/boot/bzImage}
STOCK=$("$TOP/ci/fetch" kernel-6.12)
STREAM=stream.thread.full.aux-64k.fault

json() { jq -r "$1" results/results.json; }

gdb_with_source() {
	stops_in_gdb "$SMALL" $STREAM 1
	expect_line '^#0 .*pt_event_add .* at .*arch/x86/events/intel/pt\.c:[0-9]+$' gdb.out
}
check "gdb gets the vmlinux of a build directory" gdb_with_source

oops() {
	local line

	expect_exit 1 "$PTCHECK" vm --kernel "$MUTANTS" --append ptcheck_mutant=null-deref $STREAM outcome.pass
	line=$(grep -n 'event->parent->oncpu' "$MUTANTS/source/kernel/events/ring_buffer.c" | cut -d: -f1)
	json '.cases[0].findings[0].message' >first
	expect_line "^BUG: kernel NULL pointer.*, in rb_alloc_aux\+.* at kernel/events/ring_buffer\.c:$line\$" first
	expect_equal "true pass" "$(json '.cases[0].seconds < 2, .cases[1].outcome' | xargs)"
	expect_line '^# log:  perf_mmap\+.* kernel/events/core\.c:[0-9]+$'
	expect_line '^# log: ---\[ end trace'
	expect_line '^# note: this case guards [0-9a-f]{12} '
	expect_no_line 'verified|finding: timeout'
	expect_line '^\[ +[0-9]+\.[0-9]{6}\] BUG: ' results/$STREAM/kernel.log
	expect_line 'mmap\(.*\) did not return$' results/$STREAM/calls.txt
}
check "an oops ends its case in under 2 s, and the first finding has its line" oops

reports_under_exec() {
	local vm=("$PTCHECK" vm --kernel "$MUTANTS" --with bug --exec 'bug; exit 7') began=$SECONDS

	"$PTCHECK" explain --c filter.stop.single-range | cc -x c -o bug -
	expect_exit 1 "${vm[@]}" --append ptcheck_mutant=stop-filter-oops
	expect_line '^ptcheck: finding: kernel-log: .* at arch/x86/events/intel/pt\.c:[0-9]+$' stderr
	[ $((SECONDS - began)) -lt 45 ]
	"$PTCHECK" explain --c mapping.huge.aux-4g | cc -x c -o bug -
	expect_exit 7 "${vm[@]}" --append ptcheck_mutant=huge-aux-warn
	expect_line '^console: .*rb_alloc_aux\+.* kernel/events/ring_buffer\.c:[0-9]+$' stderr
}
check "--exec soon gives up on an oops that hangs, and shows a WARN" reports_under_exec

panic() {
	expect_exit 1 "$PTCHECK" vm --kernel "$MUTANTS" --append 'ptcheck_mutant=null-deref oops=panic' $STREAM
	expect_equal "kernel-log crash" "$(json '.cases[0].findings[].kind' | xargs)"
	expect_line '^# finding: kernel-log: .* at kernel/events/ring_buffer\.c:[0-9]+$'
	expect_line 'mmap\(.*\) did not return$' results/$STREAM/calls.txt
}
check "after a panic the oops still leads, and the calls are still saved" panic

hangs_after_report() {
	expect_exit 1 "$PTCHECK" vm --kernel "$SMALL" --append ptcheck.outcomes outcome.warn-{hang,freeze}
	expect_equal "kernel-log kernel-log" "$(json '.cases[].findings[].kind' | xargs)"
	expect_equal "true true" "$(json '.cases[].seconds < 10' | xargs)"
	expect_line "^# note: the case was ended after the kernel's report$"
	expect_line "^# note: the guest hung after the kernel's report$"
}
check "neither a case nor a guest that hangs after a WARN is waited for" hangs_after_report

# bisects EXIT KIND OPTION...
bisects() {
	expect_exit "$1" "$PTCHECK" vm --bisect --finding "$2" "${@:3}"
}

report_hides_nothing() {
	local outcomes=(--kernel "$SMALL" --append ptcheck.outcomes --timeout-factor 0.5)

	bisects 125 foreign-page --kernel "$MUTANTS" --append ptcheck_mutant=null-deref $STREAM
	bisects 125 foreign-page "${outcomes[@]}" outcome.warn-freeze
	bisects 0 foreign-page "${outcomes[@]}" outcome.warn
	bisects 1 timeout "${outcomes[@]}" outcome.warn-hang
	expect_line '^# finding: timeout: no result within'
}
check "with --finding, a case that a report cut short is not good" report_hides_nothing

power() {
	expect_exit 1 "$PTCHECK" vm --kernel "$SMALL" --repeat 2 --append ptcheck.outcomes \
		outcome.{setting,suspend,kexec}
	expect_equal "fail skip skip" "$(json '.cases[].outcome' | xargs)"
	expect_exit 0 "$PTCHECK" vm --kernel "$SMALL" --append 'ptcheck.power crashkernel=256M' \
		outcome.{suspend,kexec,kdump}
	expect_equal "pass pass pass" "$(json '.cases[].outcome' | xargs)"
	expect_equal 2 "$(grep -c '^# note: in the next kernel$' stdout)"
}
check "cases outlive a suspend and a kexec, but only where a boot parameter allows it" power

high_memory() {
	expect_exit 0 "$PTCHECK" vm --kernel "$SMALL" --memory-at 64 --append ptcheck.outcomes --exec "
		cat /proc/iomem
		ptcheck run --out /tmp/killed outcome.setting
		echo \"domain: \$(cat /proc/sys/kernel/domainname)\"
		ptcheck run --out /tmp/traced $STREAM"
	expect_line '^1000000000-10[0-9a-f]{8} : System RAM$'
	expect_line '^# finding: crash: the case was killed by signal 9'
	expect_line '^domain: \(none\)$'
}
check "--memory-at moves the memory up, and a killed case's setting is restored" high_memory

shell_from_pipe() {
	echo 'a file' >note
	# shellcheck disable=SC2016
	printf '%s\n%s' 'echo "<$(cat note) $(tty)>"; ptcheck run outcome.pass; touch /out/made' '(exit 7)' >typed
	expect_exit 7 "$PTCHECK" vm --kernel "$SMALL" --with note --shell <typed
	expect_line '<a file /dev/ttyS0>'
	expect_line '^ok 1 outcome.pass'
	[ -f results/made ]
}
check "--shell has ptcheck and the --with files, and ends with its input" shell_from_pipe

# type_after REGEX KEYS
type_after() {
	until grep -aqsE "$1" stdout; do sleep 0.1; done
	printf '%b' "$2"
}

shell_on_terminal() {
	rm -f stdout
	{
		type_after 'guest:.*# ' 'stty size; echo sleep"ing"; sleep 1000\r'
		type_after sleeping '\003'
		type_after '\^C' 'echo status $?\r'
		type_after 'status [0-9]' '\035'
		type_after restored ''
	} | expect_exit 0 timeout 300 script -qec "stty rows 31 cols 97; before=\$(stty -g)
		'$PTCHECK' vm --kernel '$SMALL' --shell
		[ \$(stty -g) = \$before ]; echo restored \$?" /dev/null
	expect_line '^31 97'
	expect_line '^status 130'
	expect_line 'the guest was ended by Ctrl-]'
	expect_line '^restored 0'
}
check "--shell passes Ctrl-C and the size on, and restores the terminal" shell_on_terminal

function_graph() {
	expect_exit 64 "$PTCHECK" vm --kernel "$SMALL" --ftrace perf_mmap outcome.pass
	expect_line 'no function graph tracer.*--preset debug' stderr
	expect_exit 64 "$PTCHECK" vm --kernel "$STOCK" --ftrace 'perf_mmap,no_such*' outcome.pass
	expect_line "matches 'no_such\*'" stderr
	expect_exit 1 "$PTCHECK" vm --kernel "$STOCK" --ftrace 'perf_mmap pipe_write' $STREAM outcome.fail
	[ ! -e results/$STREAM ]
	expect_line '\| +pipe_write\(\) \{' results/outcome.fail/ftrace.txt
	expect_no_line 'perf_mmap' results/outcome.fail/ftrace.txt
	expect_line '^  ftrace\.txt ' results/outcome.fail/report.txt
}
check "--ftrace saves the graph of the failing case alone, or says why it cannot" function_graph
