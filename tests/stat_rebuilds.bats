#!/usr/bin/env bats
# btstat finds its probes in the files as they are when each run starts.
# bats file_tags=host

load stat

setup() {
	common_setup
	needs_bpf
	cat >app.c <<-'END'
		#ifdef SECOND
		__attribute__((noinline)) int work_too(int n) { return n * n / 7; }
		#endif
		__attribute__((noinline)) void work(void) { __asm__ volatile("nop"); }
		int main(void) { for (int i = 0; i < CALLS; i++) work(); }
	END
	cc -O0 -DCALLS=100 -o first app.c
	cc -O0 -DCALLS=300 -DSECOND -o second app.c
}

@test "--pre may make, replace or overwrite the probed file, or point a link at another" {
	local pre

	count --pre 'cp first app' -e uprobe:./app:work -- ./app
	same "$(sum)" 100
	for pre in 'rm app; cp second app' 'cp second app' 'ln -sf second app'; do
		rm app
		cp first app
		count -r 2 --table --pre "if [ -e ran ]; then $pre; fi" --post 'touch ran' -e uprobe:./app:work -- ./app
		same "$(pick count | paste -sd' ')" "100 300 200"
		rm ran
	done
}

@test "a file that changes between runs is read again" {
	cp first app
	count -r 2 --table --post 'cp second app' -e uprobe:./app:work -- ./app
	same "$(pick count | paste -sd' ')" "100 300 200"
	cp first app
	count --warmup 1 -r 2 --post 'cp second app' -e uprobe:./app:work --vs ./app -- ./app
	same "$(pick count event=probe.* | paste -sd' ')" "300 300"
}

@test "repeats stop if a glob comes to match other probes" {
	cp first app
	refuses 125 "matches other probes" count -r 2 --post 'cp second app' -e 'uprobe:./app:work*' -- ./app
	same "$(sum)" 100
}

@test "a probe that --pre did not provide is a wrong call, and --post still undoes it" {
	refuses 2 wrok count --pre 'cp first app' --post 'rm app' -e uprobe:./app:wrok -- ./app
	[[ ! -e app && ! -e out ]]
	refuses 2 no-such-event count --pre 'touch pre' -e no-such-event -- true
	[[ ! -e pre ]]
}
