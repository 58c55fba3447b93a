#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Tests that what real CPUs and runners do to a trace is never blamed on the kernel.
# slow/machines.sh has the situations that need a changed kernel.
. "$(dirname "$0")/lib.bash"
. "$TOP/harness/tests/e2e/selection.bash"
. "$TOP/harness/tests/e2e/runs.bash"

KERNEL=$("$TOP/ci/fetch" kernel-6.12)
PERF=$("$TOP/ci/fetch" perf-6.1)
DENY=$TOP/build/tools/deny-perf

# One guest makes all the runs. Each leaves its results in guest/NAME and its exit code beside them.
runner_situations() {
	cat >inside <<-END
		run() { name=\$1; shift; "\$@" --out /out/\$name >/dev/null; echo \$? >/out/\$name.exit; }
		cases='open.target head.disable head.disable.system'

		run denied '$DENY' 1 ptcheck run \$cases
		run killed '$DENY' kill ptcheck run \$cases sample.branches
		'$DENY' 38 ptcheck doctor >/out/doctor

		# perf runs the command, so its event is open throughout.
		run busy '$PERF' record -q -o /tmp/a -N --no-bpf-event -a -e intel_pt/branch=0/u -- ptcheck run \$cases
		run shared '$PERF' record -q -o /tmp/b -N --no-bpf-event --per-thread -e intel_pt//u -- \
			ptcheck run \$cases

		printf '#!/bin/sh\nexit 2\n' >/tmp/perf && chmod +x /tmp/perf
		run script ptcheck run --perf /tmp/perf tool.thread

		run isolated ptcheck run share.every-cpu stream.system.full.aux-4k.allcpus
		run confined taskset 1 ptcheck run share.every-cpu stream.thread.drain

		rate=/proc/sys/kernel/perf_event_max_sample_rate
		echo 1 >/proc/sys/kernel/perf_cpu_time_max_percent
		echo 100000 >\$rate
		run rate ptcheck run head.watermark.wm-8k overrun.thread.aux-16k.wm-4k
		cat \$rate >/out/rate.after

		echo 2 >/proc/sys/vm/memfd_noexec
		run noexec ptcheck run head.disable filter.inherit.exec share.redirect.flag golden.exec \
			mapping.write stream.unpriv
		mkdir /noexec && mount -t tmpfs -o noexec none /noexec
		run nowhere env TMPDIR=/noexec ptcheck run head.disable

		mount -t tmpfs none /proc/sys
		run no-sysctl ptcheck run accounting.limit head.disable open.unpriv
	END
	expect_exit 0 "$PTCHECK" vm --kernel "$KERNEL" --cpus 3 --append isolcpus=2 --out guest \
		--with "$DENY" --with "$PERF" --with "$WORK/inside" --exec "sh '$WORK/inside'"
}
check "a guest shows the situations of real runners" runner_situations

# expect_run NAME EXIT OUTCOMES
expect_run() {
	expect_equal "$3" "$(json '.cases[].outcome' "guest/$1")"
	expect_equal "$2" "$(cat "guest/$1.exit")"
}

# said_once NAME TEXT
said_once() {
	expect_equal 1 "$(grep -c "$2" "guest/$1/results.tap")"
}

denied() {
	expect_run denied 4 "skip skip skip"
	said_once denied SystemCallFilter
	expect_run killed 4 "skip skip skip skip"
	expect_line '^problem: perf_event_open is denied.*seccomp' guest/doctor
}
check "a seccomp filter skips every case, and the remedy is given once" denied

busy() {
	expect_run busy 4 "skip skip skip"
	said_once busy 'stop the other tracer'
	expect_run shared 0 "pass pass skip"
}
check "another tracer skips only the cases that it is in the way of" busy

broken_perf() {
	expect_run script 4 skip
	expect_line '^# skip: .*--version. exits with 2' guest/script/results.tap
}
check "a perf that is a failing script skips the tool cases" broken_perf

every_cpu() {
	expect_run isolated 0 "pass pass"
	expect_no_line 'not tested' guest/isolated/results.tap
	expect_equal 0-1 "$(json .machine.cpu.usable guest/isolated)"
	expect_run confined 0 "pass skip"
	expect_line '^# note: not tested, .*: cpu 1$' guest/confined/results.tap
	expect_line '^# skip: no overlap: .*second CPU' guest/confined/results.tap
}
check "cases for every CPU visit isolated ones, and name those that they may not" every_cpu

sample_rate() {
	expect_line 'lowered kernel.perf_event_max_sample_rate .* restored to 100000' guest/rate/results.tap
	expect_equal 100000 "$(cat guest/rate.after)"
}
check "a sample rate that slow interrupts lowered is reported and restored" sample_rate

no_executable_memfd() {
	expect_run noexec 0 "pass pass pass pass pass pass"
	expect_run nowhere 4 skip
	expect_line '^# skip: vm.memfd_noexec .*TMPDIR' guest/nowhere/results.tap
}
check "with vm.memfd_noexec=2 the workloads run from files" no_executable_memfd

no_sysctls() {
	expect_run no-sysctl 0 "skip pass skip"
}
check "limits that cannot be read are not taken for 0" no_sysctls

# on_cpu CPU PATTERN...: no case may fail. All may skip.
on_cpu() {
	local status=0

	"$PTCHECK" vm --kernel "$KERNEL" --out results --cpu "$@" >stdout || status=$?
	[ "$status" -eq 0 ] || [ "$status" -eq 4 ] || fail "$(grep -aB4 '^not ok' stdout)"
}

late_pmi() {
	on_cpu broadwell,skid=600-1000 head.watermark.default overrun.thread wakeup.poll \
		stream.thread.{full,drain}.aux-16k.{ring-0,ring-16}
	expect_line '^# skip: .*before its early interrupt'
}
check "a PMI that comes after its region is full fails no case" late_pmi

no_ip_and_rare_psb() {
	on_cpu sapphire-rapids,stop-no-ip,jump-no-ip,psb-bytes=8192,psb-skip=8 filter.stop 'filter.file*' \
		config.cyc-thresh stream.percpu.full stream.thread.snapshot.aux-{4k,16k} 'snapshot.*' 'sample.b*'
	expect_no_line '^ok [0-9]+ (filter|config|stream.percpu).* # SKIP'
}
check "TIP.PGD without an IP, a PSB every 8 KiB and short CYC thresholds fail no case" no_ip_and_rare_psb

frequent_overflow() {
	on_cpu skylake,ovf-gap=50k,ovf-loss=4000-16000 head wakeup.poll overrun.{thread,system} 'snapshot.*' \
		stream.thread.{full,drain,snapshot}
	expect_line '^# (note: attempt .*|skip:) the CPU overflowed'
}
check "frequent and long overflows fail no case" frequent_overflow

overflow_in_later_area() {
	on_cpu alder-lake-n,rough,seed=149 --repeat 5 lifetime.remap.modes head.disable
}
check "nor do they in a snapshot that begins at an earlier area's head" overflow_in_later_area

suspects() {
	expect_exit 1 "$PTCHECK" run --out results outcome.suspect outcome.suspect-slow
	expect_equal "fail fail" "$(json '.cases[].outcome')"
	expect_equal "4 0" "$(json '.cases[] | [.notes[] | select(startswith("attempt"))] | length')"
}
check "a finding that only a guess explains fails, also if the deadline cuts the retries short" suspects
