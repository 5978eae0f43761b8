#!/usr/bin/env bats
# -p and the descendants that a process has already.

load stat

setup() {
	common_setup
	needs_bpf
}

teardown() {
	[[ ! -s workers ]] || xargs kill -KILL <workers 2>/dev/null || true
	common_teardown
}

is_zombie() {
	grep -q '^State:.Z' "/proc/$(<"$1")/status"
}

@test "both tools say once how many are left out, and zombies are not among them" {
	local said="the target has 2 existing descendants, which are left out; add --children to take them in"

	# shellcheck disable=SC2016
	start_scripted sh -c 'sh -c "sleep 1000 & echo \$! \$\$ >workers; wait" & read -r _ <go-0 & echo $! >dead
		exec scripted a=mark:0,await:1'
	await test -s workers
	go 0
	await is_zombie dead
	same "$(count -r 2 -e cs -p "$workload" -- true 2>&1)" "btstat: $said"
	same "$(btstat -x, -e cs -p "$workload" -- true 2>&1 | grep -v ,cs,)" "# btstat: $said"
	same "$(btscript -e "$GETPPID" -p "$workload" -- true 2>&1)" \
		"btscript: $said"$'\n'"btscript: $GETPPID matched nothing"

	same "$(count -e cs --children -p "$workload" -- true 2>&1)" ""
	same "$(count -e cs --no-inherit -p "$workload" -- true 2>&1)" ""
	same "$(count -e cs -p "$(cut -d' ' -f1 workers)" -- true 2>&1)" ""
}

@test "perf counters and the times take in --children, and only what they do during the run" {
	local flag

	for flag in --children ""; do
		rm -f go-? mark-?
		start_scripted sh -c 'scripted a=spin:600,mark:0,await:0,calls:70,spin:300; scripted a=mark:1,await:1'
		start_counting btstat -x, --header -o out ${flag:+"$flag"} -e "$ITIMER${flag:+,user_time,system_time}" -p "$workload"
		go 0
		await test -e mark-1
		kill -INT "$tool"
		reap "$tool"
		go 1
		if [[ -n $flag ]]; then
			same "$(sum "event=$ITIMER")" 70
			between "$(sum 'event=.*_time')" 250e6 850e6
		else
			same "$(sum)" 0
		fi
	done
}
