#!/usr/bin/env bats
# The bt-* commands. Every result is checked under both mawk and gawk.
# bats file_tags=host

load stat

setup() {
	common_setup
	needs_program mawk
	needs_program gawk
	cat >counts.csv <<-'EOF'
		time,thread,count,unit,event,running-ns,running-percent,metric-value,metric-unit
		0.500000000,app-10,250.00,msec,task-clock,250000000,100.00,0.500,CPUs utilized
		0.500000000,app-10,1200,,page-faults,250000000,100.00,4.800,K/sec
		1.000000000,app-10,62.50,msec,task-clock,62500000,100.00,0.125,CPUs utilized
		1.000000000,w 1-11,500.00,msec,task-clock,500000000,100.00,1.000,CPUs utilized
		1.000000000,app-10,0,,page-faults,62500000,100.00,0.000,/sec
		1.000000000,w 1-11,7,,page-faults,500000000,100.00,14.000,/sec
	EOF
	cat >events.txt <<-'EOF'
		     slow worker      11 [001]   100.000000: sdt_app:begin: (55d0) id=0
		            fast      12 [000]   100.000400: sdt_app:begin: (55d0) id=1
		            fast      12 [000]   100.000500:   sdt_app:end: (55e0) id=1
		     slow worker      11 [001]   100.020500:   sdt_app:end: (55e0) id=0
		            fast      12 [000]   101.520500: sdt_app:begin: (55d0) id=2
	EOF
}

COUNTS_DRAWN='0.5 0;1 100|0.5 50;1 12.5|0.5 0;1 14|0.5 2400;1 0|'

# Runs a command under each awk, and prints the output, which must be the same.
both() {
	AWK=mawk "$@" >mawk.out && AWK=gawk "$@" >gawk.out && cmp mawk.out gawk.out >&2 && cat mawk.out
}

both_refuse() {
	AWK=mawk refuses "$@"
	AWK=gawk refuses "$@"
}

# The points that bt-plot draws: X Y;X Y|, a bar after each block.
points() {
	both bt-plot --format gnuplot "$@" | sed -n '/<< END$/,/^END$/p' | grep -v '<<' |
		tr '\n' ';' | sed 's/;END;/|/g'
}

legend() {
	both bt-plot --format gnuplot "$@" | sed -n 's/.*NaN.* title "\(.*\)".*/\1/p' | paste -sd'|'
}

# The frames of a flame graph, row by row from the bottom.
frames() {
	both bt-flame "$@" | sed -n 's/^<g><title>\(.*\)<\/title>.*/\1/p'
}

weights() {
	frames "$@" | sed 's/ (\([^(]*\), [0-9.]*%)$/=\1/' | paste -sd' '
}

# The lengths of the pauses that bt-gaps lists.
pauses() {
	both bt-gaps "$@" | sed -n 's/, from.*//p' | paste -sd,
}

# intervals COUNT...: a row every 0.1 s.
intervals() {
	printf '%s\n' "$@" | awk '{ printf "%.9f,%s,,cs,1,100.00,,\n", NR / 10, $0 }'
}

repeat() {
	yes "$2" | head -n "$1"
}

phases() {
	both bt-phases "$@" | tail -n +2 | tr -s ' ' | sed 's/^ //'
}

@test "each command has --help, and a manual that names its options" {
	local command flag

	for command in bt-plot bt-flame bt-gaps bt-phases; do
		run -0 $command --help
		matches "${lines[0]}" "^Usage: $command "
		while read -r flag; do
			sed -n "/^## $command/,/^## /p" "$ROOT/docs/pipelines.md" | grep -q -- "\`${flag}[ \`]"
		done < <(grep -E '^ +-' <<<"$output" | grep -oE -- '--[a-z]+' | grep -v help)
	done
}

@test "bt-flame gives waits and wakers colours of their own, from folded stacks, text and CSV" {
	local sample=$ROOT/tests/fixtures/recordings/version-2 format

	printf '%s\n' 'app;main;work 4' 'app;main;lock;[blocked];--;unlock;other 3' 'app;main;poll;[runq] 2' >wall
	same "$(both bt-flame wall | sed -n 's/^<g><title>\([^ ]*\) .* fill="#\(..\)\(..\)\(..\)".*/\1 \2 \3 \4/p' |
		awk '{ print $1, $2 == "fa" ? "orange" : $4 == "e1" ? "violet" : $2 == "eb" ? "red" : $3 == "cd" ? "green" : "grey" }' |
		paste -sd,)" \
		'all grey,app orange,main orange,lock violet,poll red,work orange,[blocked] violet,[runq] red,-- grey,unlock green,other green'
	for format in folded text csv; do
		run -0 frames "$sample.$format"
		same "$(grep -cE '^(\[blocked\]|end_it|cpu-clock|blocked-time) ' <<<"$output")" "$(frames "$sample.folded" | grep -cE '^(\[blocked\]|end_it) ')"
		contains "$output" $'\nend_it ('
	done
}

@test "a wrong call is status 2" {
	refuses 2 "unknown option '--nope'" bt-gaps --nope
	refuses 2 '-n needs a value' bt-gaps -n
	refuses 2 "--top takes a number from 1 to 9999, not '0'" bt-gaps -n0 events.txt
	refuses 2 "--longer takes a time such as 5ms, not '5'" bt-gaps --longer=5 events.txt
	refuses 2 '--log takes no value' bt-plot --log=1 counts.csv
	refuses 2 'give one file' bt-phases counts.csv events.txt
	refuses 2 "end 'a.jpg' in .svg" bt-plot -o a.jpg counts.csv
	refuses 2 'would overwrite the input' bt-flame -o ./events.txt events.txt
}

@test "a failure is status 125, and leaves the output alone" {
	echo kept >old.svg
	refuses 125 'cannot read absent: no such file' bt-phases absent
	refuses 125 'cannot write no/a.svg' bt-flame -o no/a.svg events.txt
	both_refuse 125 'the events have no stacks; trace them with -g' bt-flame -o old.svg events.txt
	same "$(<old.svg)" kept
	refuses 125 'cannot write the output' bt-plot --format gnuplot -o /dev/full counts.csv
}

@test "files of any name are read, and so is standard input" {
	cp counts.csv a=b
	cp counts.csv ./-c
	same "$(points a=b)" "$COUNTS_DRAWN"
	same "$(points -- -c)" "$COUNTS_DRAWN"
	same "$(bt-phases <counts.csv)" "$(bt-phases counts.csv)"
}

@test "Ctrl-C on a pipeline leaves the command to finish" {
	mkfifo pipe
	spawn sh -c 'exec bt-gaps -n 1 <pipe >gaps'
	{
		# More than a pipe holds, so awk is reading by the time this returns.
		repeat 50000 '# '
		pkill -INT -P "$spawned"
		kill -INT "$spawned"
		cat events.txt
	} >pipe
	reap "$spawned"
	same "$status $(head -n 1 gaps)" '0 1.500 s, from 0.020500 s into the trace'
}

@test "counts are read with a header, without one, and wide" {
	tail -n +2 counts.csv >bare.csv
	cat >wide.csv <<-'EOF'
		time,comm,pid,tid,task-clock,page-faults,CPUs utilized
		0.500000000,app,10,10,250.00,1200,0.500
		1.000000000,app,10,10,62.50,0,0.125
		1.000000000,w 1,10,11,500.00,7,1.000
		summary,app,10,10,312.50,1200,0.312
	EOF
	for file in counts bare wide; do
		same "$(points $file.csv) $(legend $file.csv)" "$COUNTS_DRAWN w 1-11|app-10"
	done
	same "$(sed 's/page-faults/Page Faults/' wide.csv >retyped.csv && points retyped.csv)" "$COUNTS_DRAWN"
	same "$(points -e 'CPUs utilized' wide.csv)" '0.5 0;1 1|0.5 0.5;1 0.125|'
}

@test "perf's counts are read, with its unquoted commas and its idle threads" {
	cat >perf.csv <<-'EOF'
		# started on Mon Jan  5 10:00:00 2026

		     0.500000000,a,b-7,10,,cpu/event=1,umask=2/,5,100.00,,
		     0.500000000,c-8,<not counted>,,cpu/event=1,umask=2/,0,100.00,,
		     0.500000000,c-8,,,,,,0.50,stalled cycles per insn
		     0.500000000,c-8,<not supported>,,cycles,0,100.00,,
		     1.000000000,a,b-7,<not counted>,,cpu/event=1,umask=2/,0,0.00,,
		     1.000000000,c-8,3,,cpu/event=1,umask=2/,5,100.00,,
		         summary,c-8,3,,cpu/event=1,umask=2/,5,100.00,,
	EOF
	same "$(points -e cpu/event=1,umask=2/ perf.csv) $(legend perf.csv)" '0.5 20;|0.5 0;1 6| a,b-7|c-8'
	both_refuse 125 "'cycles' was never counted" bt-phases -e cycles perf.csv
	printf '%s,S0-D0-C0,2,50,,cs,1,100.00,,\n' 0.5 1.0 >cores.csv
	same "$(points cores.csv) $(legend cores.csv)" '0.5 100;1 100| S0-D0-C0'
	printf '%s,50,,cs,web,1,100.00,,\n' 0.5 1.0 >cgroup.csv
	same "$(points cgroup.csv) $(legend cgroup.csv)" '0.5 100;1 100| web'
}

@test "counts that have been through a spreadsheet mean the same" {
	local file

	{ printf '\357\273\277' && sed 's/$/\r/' counts.csv; } >windows.csv
	tr '\n' '\r' <counts.csv >mac.csv
	tr ',.' ';,' <counts.csv | sed 's/;1200;/;1.200;/' >german.csv
	tail -n +2 german.csv >german-bare.csv
	tr , '\t' <counts.csv | sed 's/\t1200\t/\t1,200\t/' >tabs.csv
	sed 's/[^,]*/"&"/g; s/\./,/g' counts.csv >quoted.csv
	{ printf 'sep=,\nRun 7, Monday,,\n,,,\n' && sed 's/$/,,\n/; 1s/time/Time/' counts.csv; } >titled.csv
	awk -F, -v OFS=, '{ print $5, $3, "note", $2, $1, $4 }' counts.csv >reordered.csv
	for file in windows mac german german-bare tabs quoted titled reordered; do
		same "$file $(points $file.csv)" "$file $COUNTS_DRAWN"
	done
}

@test "counts that cannot be read are refused, with the line and the cause" {
	refuses_counts() {
		cat >bad
		both_refuse 125 "$1" bt-phases bad
	}
	sed '3s/1200/n\/a/' counts.csv | refuses_counts "bad: line 3: the count 'n/a' is not a number"
	sed '2s/^[^,]*/#REF!/' counts.csv | refuses_counts "line 2: the time '#REF!' is not a number"
	sed '3s/app/a,p/' counts.csv | refuses_counts 'line 3: 10 cells under 9 headings'
	cat counts.csv counts.csv | refuses_counts 'line 9: the time goes back'
	iconv -t UTF-16 counts.csv | refuses_counts 'the input is UTF-16'
	printf 'time;count;event\n1;1.200;cs\n' | refuses_counts "'1.200' may have decimals or thousands"
	echo '1.19,msec,task-clock,1188100,100.00,0.050,CPUs utilized' | refuses_counts 'as -I MS -x, prints'
	echo '0.100,1,19,msec,task-clock,1188100,100,00,,' | refuses_counts 'decimal commas between commas'
	echo '     0.100149329      1.24 msec task-clock' | refuses_counts 'not CSV'
	echo 'PERFILE2' | refuses_counts 'btscript -i FILE'
	refuses_counts 'no counts in the input' </dev/null
	both_refuse 125 "no event 'cs' in the input, which has task-clock, page-faults" bt-phases -e cs counts.csv
}

@test "bt-plot follows a renamed thread, draws idle ticks, and absorbs a last sliver" {
	printf '%s,,cs,1,100.00,,\n' 1.0,old-5,10 2.0,new-5,20 3.0,new-5,30 {4..6}.0,'[all]',0 \
		7.0,new-5,40 7.25,new-5,10 >idle.csv
	same "$(points idle.csv) $(legend idle.csv)" '1 10;2 20;3 30;4 0;6 0;7.25 40| new-5'
	printf '%s,[all],0,,cs,0,100.00,,\n' 1.0 2.0 3.0 >asleep.csv
	same "$(points asleep.csv) $(phases asleep.csv)" '1 0;3 0| 1 0.000 3.000 3.000 0 -'
}

@test "a late tick is spread over the time that it covers" {
	printf '%s,,cs,1,100.00,,\n' {1..4}.0,a-5,10 9.0,a-5,50 {10..13}.0,a-5,10 >late.csv
	same "$(phases late.csv)" '1 0.000 13.000 13.000 10.0 a-5 (100%)'
	sed 's/,50,/,5,/; s/,10,/,100,/' late.csv >stalled.csv
	same "$(phases stalled.csv | sed -n 2p)" '2 4.000 9.000 5.000 1.0 a-5 (100%)'
	printf '%s,,cs,1,100.00,,\n' 9.0,a-5,90 {10..13}.0,a-5,10 >first.csv
	same "$(phases first.csv)" '1 0.000 13.000 13.000 10.0 a-5 (100%)'
	tail -n 4 late.csv >cut.csv
	same "$(phases cut.csv 2>said)" '1 9.000 13.000 4.000 10.0 a-5 (100%)'
	contains "$(<said)" 'its counts are taken to be from 9.000 s on'
}

@test "a thread that is given an old id is another thread" {
	printf '%s,,cs,1,100.00,,\n' {1..6}.0,cc-5,900 7.0,'[all]',0 {8..13}.0,log-5,10 >later.csv
	printf '%s,,cs,1,100.00,,\n' {1..6}.0,cc-5,900 7.0,log-5,9 7.0,cc-5,1 {8..13}.0,log-5,10 >at-once.csv
	same "$(legend later.csv) $(legend at-once.csv)" 'cc-5|log-5 cc-5|log-5'
	printf '%s,,cs,1,100.00,,\n' {1..6}.0,cc-5,900 {7..13}.0,log-5,10 >next.csv
	for file in later.csv at-once.csv next.csv; do
		same "$(phases $file | cut -d' ' -f6 | xargs)" 'cc-5 log-5'
	done
	printf '%s,,cs,1,100.00,,\n' 1.0,cc-5,10 2.0,cc-5,7 2.0,cc-5,3 >twins.csv
	same "$(points twins.csv)" '1 10;2 10|'
}

@test "cgroups keep their own counts, whatever their names" {
	printf '%s,1,100.00,,\n' {1,2}.0,{'9,,cs,web-1','5,,cs,db-1','1,,cs,42'} >cgroups.csv
	same "$(points cgroups.csv) $(legend cgroups.csv)" '1 9;2 9|1 5;2 5|1 1;2 1| web-1|db-1|42'
}

@test "an event that is named twice is not added to itself" {
	printf '%s,1,100.00,,\n' {1,2}.0,a-1,{'600.00,msec,task-clock','3,,cs','500.00,msec,task-clock'} >bare.csv
	{ echo time,thread,count,unit,event,running-ns,running-percent,, && cat bare.csv; } >long.csv
	printf '%s\n' 'time,comm,pid,tid,task-clock,cs,task-clock#2' {1,2}.0,a,1,1,600.00,3,500.00 >wide.csv
	for file in bare.csv long.csv wide.csv; do
		same "$(both bt-phases $file | xargs)" \
			'phase start end seconds task-clock cs/s task-clock#2 busiest 1 0.000 2.000 2.000 60.0% 3.0 50.0% a-1 (100%)'
	done
}

@test "a count that is withheld is unknown, and never 0" {
	printf '%s,,cs,0,100.00,,\n' {1..3}.0,{a-1,b-2},50 4.0,a-1,'<not counted>' {5,6}.0,'[all],<not counted>' >bare.csv
	{ echo time,thread,count,unit,event,running-ns,running-percent,, && cat bare.csv; } >long.csv
	printf '%s\n' time,comm,pid,tid,cs {1..3}.0,{'a,1,1','b,1,2'},50 4.0,a,1,1, {5,6}.0,'[all],,,' >wide.csv
	for file in bare.csv long.csv wide.csv; do
		same "$(phases $file | paste -sd,)" '1 0.000 3.000 3.000 100 a-1 (50%),2 3.000 6.000 3.000 ? ?'
		same "$(points $file)" '1 50;2 50;3 50|1 50;2 50;3 50|'
	done
	printf '%s,,cs,0,100.00,,\n' {1..3}.0,50 '3.25,<not counted>' >sliver.csv
	same "$(points sliver.csv)" '1 50;2 50;3.25 50|'
}

@test "an empty cell is no loss where the event has nothing to do with the row" {
	printf '%s\n' time,comm,pid,tid,cs,duration_time {1,2}.0,{'a,1,1,50,','[all],,,,1000'} 3.0,'[all],,,0,1000' >wide.csv
	same "$(points wide.csv)" '1 50;2 50;3 0|1 0;3 0|1 0;3 0|1 1000;2 1000;3 1000|'
}

@test "a --metric is drawn as it is, not as a rate" {
	printf '%s\n' time,comm,pid,tid,cs,mine 0.500000000,a,1,1,0, 1.000000000,a,1,1,50,7.000 \
		1.500000000,a,1,1,50,0.0125 >wide.csv
	same "$(points -e mine wide.csv)" ';1 7;1.5 0.0125|'
}

@test "a thread that lives for one tick costs a plot five points, however long the run" {
	seq 1000 | awk '{ printf "%d.0,t-%d,7,,cs,1,100.00,,\n", $1, $1 }' >short.csv
	same "$(points short.csv | tr '|' ';' | tr ';' '\n' | grep -c .)" $((5 * 1000 - 6))
	same "$(phases short.csv)" '1 0.000 1000.000 1000.000 7.0 t-1 (0%)'
}

@test "an output is replaced whole, and keeps its mode and the links to it" {
	echo old >real.gp
	chmod 640 real.gp
	ln -s real.gp link.gp
	bt-plot -o link.gp counts.csv
	(umask 022 && bt-plot -o new.gp counts.csv)
	cmp real.gp new.gp
	same "$(stat -c %a real.gp new.gp | xargs) $(readlink link.gp)" '640 644 real.gp'
}

@test "a full disk leaves the old picture, and nothing beside it" {
	needs_bpf
	needs_program gnuplot
	mkdir small
	on_small_disk() {
		unshare -m sh -c "mount -t tmpfs -o size=8k none small && $1"
	}
	echo old >plot.svg
	refuses 125 'set TMPDIR to another directory' on_small_disk 'TMPDIR=small bt-plot -o plot.svg counts.csv'
	same "$(<plot.svg)" old
	run -0 on_small_disk 'cp plot.svg small; bt-plot -o small/plot.svg counts.csv; echo $?; ls -A small; cat small/*'
	matches "$output" $'cannot write the output.*\n125\nplot.svg\nold$'
}

@test "bt-plot draws spans from text, CSV and JSON alike" {
	cat >spans.text <<-'EOF'
		               a       1 [000]    10.000000: sdt_app:end: (1) s="x duration=9.0" duration=0.002000 cs=1
		               b       2 [000]    10.500000: sdt_app:end: (1) s="" duration=0.030000 cs=1
	EOF
	printf '%s\n' 'comm;tid;time;event;duration' 'a;1;10,0;end;0,002' 'b;2;10,5;end;3,00E-02' >spans.csv
	cat >spans.json <<-'EOF'
		{"time_ns":10000000000,"comm":"a","tid":1,"event":"end","args":{"duration_ns":9},"duration_ns":2000000}
		{"time_ns":10500000000,"comm":"b","tid":2,"event":"end","args":{},"duration_ns":30000000,"counters":{"cs":1}}
	EOF
	for file in spans.*; do
		same "$(points "$file") $(legend "$file")" '0.5 30|0 2| b-2|a-1'
	done
	both_refuse 125 'run btscript with --begin' bt-plot --format gnuplot events.txt
}

@test "bt-plot thins a crowd of spans, but keeps the outlier" {
	seq 20000 | awk '{ printf "a 1 %.6f: end: duration=%.6f\n", $1 / 1000, $1 == 7001 ? 0.5 : 0.001 }' >spans
	run -0 points spans
	contains "$output" ';7 500;'
	same "$(tr ';' '\n' <<<"$output" | wc -l)" 202
}

@test "bt-plot makes SVG, PNG and text, and names the busiest of 100 threads" {
	needs_program gnuplot
	needs_program xmllint
	seq 0 299 | awk '{ printf "%d.0,t-%d,%d,,cs,1,100.00,,\n", 1 + $1 / 100, $1 % 100, $1 % 100 }' >many.csv
	same "$(legend -n 2 many.csv)" 't-99|t-98|98 others'
	same "$(points many.csv | grep -o '\b3 [0-9]*' | wc -l)" 100
	bt-plot -o many.svg many.csv
	same "$(xmllint --xpath 'normalize-space(/)' many.svg | grep -oE 't-[0-9]+|90 others' | uniq | xargs)" \
		't-99 t-98 t-97 t-96 t-95 t-94 t-93 t-92 t-91 t-90 90 others'
	bt-plot -o many.png --log --size 640x480 many.csv
	same "$(od -An -tx1 -j12 -N12 many.png)" ' 49 48 44 52 00 00 02 80 00 00 01 e0'
	run -0 both bt-plot --title Monday counts.csv
	matches "$output" 'Monday.*task-clock, % of a CPU.*w 1-11.*app-10.*page-faults per second.*seconds'
}

@test "bt-plot draws a lone point, and zeros on a logarithmic axis" {
	needs_program gnuplot
	echo '1.0,a-1,0,,cs,1,100.00,,' >zero.csv
	contains "$(bt-plot --log zero.csv)" 'cs per second'
	contains "$(bt-plot --format svg zero.csv)" '</svg>'
}

@test "names stay text in gnuplot, in SVG and on the terminal" {
	# shellcheck disable=SC2016
	local names=('`touch ran`' '";system "touch ran' "';!touch ran" '<script>&amp;' '&#x1b;' '@a_b^{c}$1'
		$'\e]0;x\a\xff\xc2\x9b' 'größe\n\U+1B' '=1+1') name tid=0
	local shown=("${names[@]:0:4}" '&\x23x1b;' "${names[5]}" '\x1b]0;x\x07\xff\xc2\x9b' 'größe\n\U\x2b1B' '=1+1')

	needs_program gnuplot
	needs_program xmllint
	for name in "${names[@]}"; do
		printf '1.0,%s-%d,5,,cs,1,100.00,,\n' "$name" $((++tid)) >>hostile.csv
		printf '%s 1 %d.000000: cs: \n\t1 %s+0x1 (/a)\n\n' "$name" $tid "$name" >>hostile.txt
	done
	both bt-plot --format svg --title "${names[0]}" hostile.csv >plot.svg
	run -0 xmllint --xpath 'string(/)' plot.svg
	for name in "${shown[@]}"; do
		contains "$output" "$name-"
	done
	both bt-flame --title '</text>' hostile.txt >flame.svg
	same "$(xmllint --xpath 'count(//*[local-name() = "script"])' flame.svg)" 1
	contains "$(xmllint --xpath 'string(/)' flame.svg)" '<script>&amp: (1, 11.11%)'
	{ both bt-plot -n 9 hostile.csv && both bt-gaps hostile.txt && sed -n 7p hostile.csv | bt-phases; } >terminal
	same "$(grep -c 'x1b]0;x' terminal)" 4
	same "$(tr -d '\n -~' <terminal | sed 's/öß//g')" ''
	[[ ! -e ran ]]
}

@test "bt-flame weighs perf's stacks by period" {
	printf '%b\n' '# ========' '# cmdline : perf record -F 99' \
		'pool 3 15134   428.618868:   3000 cycles:u: ' '\tffffffff81000010 clear_page+0x7 ([kernel.kallsyms])' \
		'\t    12a8 f(int (*)(), char)+0x28 (/srv (deleted))' '  srv.c:12' '\t    1184 main+0xe4 (./srv)' '' \
		'pool 3 15134   428.619868:   1000 cycles:u: ' '\t    2000 [unknown] (/lib/libz.so.1)' \
		'\t    1184 main+0xe4 (inlined)' >perf.txt
	same "$(frames perf.txt)" "$(printf '%s\n' 'all (4000, 100.00%)' 'pool 3 (4000, 100.00%)' \
		'main (4000, 100.00%)' '[libz.so.1] (1000, 25.00%)' 'f(int (*)(), char) (3000, 75.00%)' \
		'clear_page (3000, 75.00%)')"
	contains "$(grep clear_page mawk.out)" '<rect x="305.000" y="56" width="885.000"'
}

@test "bt-flame adds up folded stacks, of any depth and weight" {
	printf '%s\r\n' 'a;10 3000000000' 'a;9 1000000000' '' 'a;10 4000000000' 'a;unseen 1' >folded
	same "$(frames folded | paste -sd' ')" \
		'all (8000000001, 100.00%) a (8000000001, 100.00%) 10 (7000000000, 87.50%) 9 (1000000000, 12.50%)'
	echo "$(seq -s';' 3000) 1" >deep
	same "$(frames deep | wc -l)" 3001
}

@test "bt-flame reads stacks that were pasted, however they are indented" {
	local file

	printf '%b\n' 'dd  7 [000] 1.000000: 30 cycles: ' '\t  40 read+0x1 (/dd)' '  dd.c:3' '\t  a0 main+0x2 (/dd)' '' \
		'dd  7 [000] 2.000000: 10 cycles: ' '\t  a0 main+0x2 (/dd)' >clean
	expand clean >spaces
	expand clean | sed 's/^/    /' >quoted
	expand clean | sed 's/  /\xc2\xa0 /g' >mailed
	sed 's/^\t *//' clean >flush
	sed G clean >double-spaced
	{ cat spaces && printf '%s\n' '' '   add 5 more' 'did 5 jobs: all well'; } >with-output
	for file in clean spaces quoted mailed flush double-spaced with-output; do
		same "$file $(weights $file)" "$file all=40 dd=40 main=40 read=30"
	done
	printf 'dd  7 cycles: \n%24s leaf\n%24s [unknown]\n' 4a 0 >no-files
	same "$(weights no-files)" 'all=1 dd=1 [unknown]=1 leaf=1'
}

@test "bt-flame weighs stacks by period whichever fields they have" {
	weights_under() {
		printf '%s\n\t  a0 main+0x2 (/app)\n\n' "$1" "$1" >stacks
		weights stacks
	}
	same "$(weights_under 'app  4242        300 cycles:u: ')" 'all=600 app=600 main=600'
	same "$(weights_under 'app  4242/4243  [001]        300 cycles: ')" 'all=600 app=600 main=600'
	same "$(weights_under 'app        300 cycles: ')" 'all=600 app=600 main=600'
	same "$(weights_under 'app  4242        300 ')" 'all=600 app=600 main=600'
	same "$(weights_under 'app  4242   1.000000:        300 ')" 'all=600 app=600 main=600'
	same "$(weights_under 'app 4242 300 cycles:')" 'all=600 app=600 main=600'
	same "$(weights_under 'pool 3 15134 cycles: ')" 'all=2 pool 3=2 main=2'
	same "$(weights_under 'app  4242 [001] sched:sched_switch: prev_pid=5')" 'all=2 app=2 main=2'
	same "$(weights_under '')" 'all=2 [unknown]=2 main=2'
}

@test "bt-flame reads the maps of bpftrace" {
	printf '%s\n' 'Attaching 1 probe...' '' '@[' '    vfs_read+5' ', ' '    read+18' '    main+52' ', app]: 30' \
		'@[, ' '    main+80' ', app]: 10' '@[, , idle]: 2' >maps
	same "$(weights maps)" 'all=42 app=40 idle=2 main=40 read=30 vfs_read=30'
	printf '%b\n' '@a[app, ' '\t4011 main+7 (/app)' ']: 5' '@b[' '    f+1' ']: count 2, average 1, total 2' >two
	same "$(weights -e @a two)" 'all=5 app=5 main=5'
	both_refuse 125 "line 6: the map '@b' holds no plain numbers" bt-flame two
	head -n 4 maps >short
	both_refuse 125 'the input ends within an entry' bt-flame short
}

@test "bt-flame tells a first count and a title from a name that ends in a number" {
	printf '%s\n' 'main;parse 10 30' 'main;parse;lex 20 50' 'main;gone 5 0' >differential
	same "$(weights differential 2>said)" 'all=80 main=80 parse=80 lex=50'
	contains "$(<said)" 'drew the second'
	printf '%s\n' 'pool 3 10' 'pool 3;main 5' >numbered
	same "$(weights numbered)" 'all=15 pool 3=15 main=5'
	printf '%s\n' 'Profile of run 7' 'app;main 5' >titled
	printf '%s\n' 'Run 7 of app: the profile' '```' 'app; main 5' '```' >pasted
	same "$(weights titled), $(weights pasted)" 'all=5 app=5 main=5, all=5 app=5 main=5'
}

@test "bt-flame keeps events apart, and weighs spans by duration" {
	printf '%s\n' comm,time,event,stack a,1.0,x,leaf\;root a,2.0,y,root >two.csv
	same "$(frames two.csv | cut -d' ' -f1 | xargs)" 'all x y a a root root leaf'
	same "$(frames -e y two.csv | cut -d' ' -f1 | xargs)" 'all a root'
	printf 'a 1 1.000000: end: (1) duration=0.002500\n\t1 f+0x1 (/a)\n' >span
	same "$(frames span | tail -n 1)" 'f (2.500 ms, 100.00%)'
}

@test "bt-gaps lists the longest pauses with both sides" {
	same "$(both bt-gaps -n 2 events.txt)" "$(
		cat <<-'EOF'
			1.500 s, from 0.020500 s into the trace
			    slow worker      11 [001]   100.020500:   sdt_app:end: (55e0) id=0
			    fast      12 [000]   101.520500: sdt_app:begin: (55d0) id=2

			20.000 ms, from 0.000500 s into the trace
			    fast      12 [000]   100.000500:   sdt_app:end: (55e0) id=1
			    slow worker      11 [001]   100.020500:   sdt_app:end: (55e0) id=0
		EOF
	)"
}

@test "bt-gaps groups and selects" {
	gaps() {
		pauses "$@" events.txt
	}
	same "$(gaps)" '1.500 s,20.000 ms,400.000 us,100.000 us'
	same "$(gaps --by thread)" '1.520 s,20.500 ms,100.000 us'
	same "$(gaps --by event)" '1.520 s,20.000 ms,400.000 us'
	same "$(gaps --longer 20ms)" '1.500 s'
	same "$(gaps -e sdt_app:end)" '20.000 ms'
	both_refuse 125 'print it with -F +pid' bt-gaps --by process events.txt
}

@test "bt-gaps marks losses, counts stray lines, and refuses --deltatime" {
	printf '%s\n' '{"time_ns":1000,"event":"a"}' '{"lost": 4}' 'hello' '{"time_ns":3000,"event":"a"}' >lost
	run -0 both bt-gaps lost
	contains "$output" '2.000 us, from 0.000000 s into the trace (events were lost here)'
	contains "$output" "skipped 1 line that held no event, from line 3, 'hello'"
	printf 'a 1 %s: x:\n' 0.000000 0.000020 0.000010 >deltas
	both_refuse 125 'line 3: the time goes back' bt-gaps deltas
}

@test "JSON reads the same in any spacing and order of keys" {
	local file

	needs_program jq
	cat >compact <<-'EOF'
		{"time_ns":1000000000,"comm":"é𝄞\\\"{","tid":7,"event":"a","args":{"tid":1,"s":"}\",\"time_ns\":5"},"duration_ns":1000000}
		{"lost": 4}
		{"time_ns":1250000000,"comm":"é𝄞\\\"{","tid":7,"event":"a","stack":[{"tid":2},{"sym":null}],"duration_ns":2000000}
	EOF
	sed 's/\([a-z]\)":/\1" : /g; s/^{/ { /' compact >spaced
	jq -cSa . compact >sorted
	jq -c 'to_entries | reverse | from_entries' compact >reversed
	jq . compact >indented
	for file in compact spaced sorted reversed indented; do
		same "$(both bt-gaps --by thread $file | head -n 1)" \
			'250.000 ms, from 0.000000 s into the trace (events were lost here)'
		same "$file $(points $file) $(legend $file)" "$file"' 0 1;0.25 2| é𝄞\134\042\173-7'
		both_refuse 125 'this is JSON' bt-flame $file
		both_refuse 125 'not CSV' bt-phases $file
	done
}

@test "a line of JSON that was cut short is counted, and spoils no other" {
	printf '%s\n' '{"time_ns":1000}' '{"time_ns":20' '{"time_ns":3000}' '{"time_ns":4000,"co' '{"time_ns":9' >short
	same "$(pauses short 2>said)" '2.000 us'
	contains "$(<said)" 'skipped 3 lines that held no event, from line 2'
	echo '{"time_ns":"n/a"}' >word
	both_refuse 125 "line 1: time_ns 'n/a' is not a number" bt-gaps word
}

@test "bt-gaps keeps the threads, processes and CPUs of two hosts apart" {
	local file by events=(web1 1 web2 2 web2 3 web1 5)

	printf '%s           server     7/7     [000] %d.000000: a: \n' "${events[@]}" >text
	printf '%s server     7/7     [000] %d.000000: a: \n\t1 f (/a)\n\n' "${events[@]}" >stacks
	{ echo host,pid,tid,cpu,time,event && printf '%s,7,7,0,%d.0,a\n' "${events[@]}"; } >csv
	printf '{"host":"%s","time_ns":%d000000000,"pid":7,"tid":7,"cpu":0}\n' "${events[@]}" >json
	for file in text stacks csv json; do
		for by in thread process cpu; do
			same "$file $by $(pauses --by $by $file)" "$file $by 4.000 s,1.000 s"
		done
	done
	{ echo tid,time,event,host && printf '7,%d.0,a,%s\n' 1 x 2 y; } >argument
	same "$(pauses --by thread argument)" '1.000 s'
}

@test "forks and exits are no events, and no pause of a thread spans one of its own" {
	printf 'a 7/7 %s\n' '1.000000: x:' '2.000000: PERF_RECORD_FORK(8:8):(7:7)' '3.000000: x:' \
		'4.000000: PERF_RECORD_EXIT(7:7):(1:1)' '8.000000: PERF_RECORD_FORK(7:7):(1:1)' '9.000000: x:' >text
	printf '{"time_ns":%d000000000,"pid":%d,"tid":%d,%s}\n' 1 7 7 '"event":"x"' 2 8 8 '"task":"fork"' \
		3 7 7 '"event":"x"' 4 7 7 '"task":"exit"' 8 7 7 '"task":"fork"' 9 7 7 '"event":"x"' >json
	for file in text json; do
		same "$(pauses $file) $(pauses --by thread $file) $(pauses --by process $file)" \
			'6.000 s,2.000 s 2.000 s 2.000 s'
	done
}

@test "a thread named like a time does not move its events" {
	printf '    1 9.000000:        7 [000]     %s: x: (1)\n' 5.000000 5.250000 >named
	same "$(both bt-gaps --by thread named | head -n 1)" '250.000 ms, from 0.000000 s into the trace'
}

# shellcheck disable=SC2046
@test "bt-phases finds steps and spikes, and gives a straddling interval to the busier side" {
	intervals $(repeat 10 1000) 600 $(repeat 10 100) 5000 $(repeat 8 100) >steps.csv
	same "$(both bt-phases steps.csv)" "$(
		cat <<-'EOF'
			phase  start    end  seconds   cs/s
			    1  0.000  1.100    1.100   9636
			    2  1.100  2.100    1.000   1000
			    3  2.100  2.200    0.100  50000
			    4  2.200  3.000    0.800   1000
		EOF
	)"
}

# shellcheck disable=SC2046
@test "bt-phases sees through noise, and --change sets the least step" {
	intervals $(seq 600 | awk '{ x = (x * 75 + 74) % 65537; print (NR <= 300 ? 1000 : 4000) * (0.6 + x % 81 / 100) }') >noisy.csv
	same "$(phases noisy.csv | cut -d' ' -f1-3 | paste -sd,)" '1 0.000 30.000,2 30.000 60.000'
	intervals $(repeat 10 1000) $(repeat 10 850) >small.csv
	same "$(phases small.csv)" '1 0.000 2.000 2.000 9250'
	same "$(phases --change 10 small.csv | paste -sd,)" '1 0.000 1.000 1.000 10000,2 1.000 2.000 1.000 8500'
}

@test "bt-phases sees idle time, and work that passes to another pool" {
	{
		seq -f '%.1f,load-1,500.00,msec,task-clock,1,100.00,,' 1 6
		seq -f '%.1f,w0-2,500.00,msec,task-clock,1,100.00,,' 7 12
		seq -f '%.1f,w1-3,500.00,msec,task-clock,1,100.00,,' 13 16
		seq -f '%.1f,[all],0.00,msec,task-clock,0,100.00,,' 17 26
		seq -f '%.1f,w1-3,500.00,msec,task-clock,1,100.00,,' 27 32
	} >pools.csv
	same "$(phases pools.csv)" "$(printf '%s\n' '1 0.000 6.000 6.000 50.0% load-1 (100%)' \
		'2 6.000 16.000 10.000 50.0% w0-2 (60%)' '3 16.000 26.000 10.000 0.0% -' \
		'4 26.000 32.000 6.000 50.0% w1-3 (100%)')"
}

@test "every format of btscript gives the same pauses, spans and stacks" {
	local format spans=(--begin sdt_app:begin --end sdt_app:end)

	needs_bpf
	btscript -g -w trace -- event_loop 4
	for format in text csv json; do
		btscript -i trace --ns --format $format >events
		both bt-gaps events | grep from >"gaps.$format"
		btscript -i trace --ns --format $format "${spans[@]}" >spans
		legend spans >"legend.$format"
	done
	same "$(wc -l <gaps.text) $(cat gaps.csv gaps.json)" "7 $(cat gaps.text gaps.text)"
	same "$(cat legend.csv legend.json)" "$(cat legend.text legend.text)"
	matches "$(<legend.text)" '^worker-[01]-[0-9]+\|worker-[01]-[0-9]+$'
	btscript -i trace -e sdt_app:end >stacks
	btscript -i trace -e sdt_app:end --format folded >sums
	same "$(frames stacks)" "$(frames sums)"
	same "$(frames stacks | grep -E '^(all|serve) ' | paste -sd' ')" 'all (4, 100.00%) serve (2, 50.00%) serve (2, 50.00%)'
}

@test "the phases of a run cover its idle start and end" {
	local layout

	ends_with_idle_ticks() {
		[[ -e counts ]] && (($(tail -n 12 counts | grep -cF '[all]') == 12))
	}
	has_counted_all() {
		(($(awk -F, '{ sum += $(/sys_enter/ ? 3 : NF) } END { print sum }' counts) >= 5000))
	}
	needs_bpf
	for layout in --per-thread --per-comm '--per-process --header' --wide; do
		rm -f go-* mark-* counts
		start_scripted scripted a=mark:0,await:0,calls:5000,await:1
		# shellcheck disable=SC2086
		spawn btstat $layout -I 50 -x, -e "$GETPPID" -o counts -p "$workload"
		await ends_with_idle_ticks
		go 0
		await has_counted_all
		await ends_with_idle_ticks
		kill -INT "$spawned"
		reap "$spawned"
		phases counts >table
		same "$(head -n 1 table | cut -d' ' -f2,5)" '0.000 0'
		same "$(tail -n 1 table | cut -d' ' -f3,5)" "$(awk -F, 'END { printf "%.3f", $1 }' counts) 0"
	done
}

@test "a hostile thread name comes through the tools whole" {
	local name=$'=a,"b";\n\e\xff<' escaped='=a,"b";\n\x1b\xff<' layout

	needs_bpf
	needs_program xmllint
	cp "$WORKLOADS/event_loop" "$name"
	for layout in --per-thread --header --wide; do
		btstat -I 1000 -x, --per-thread $layout -e page-faults -o counts -- "./$name" 0
		contains "$(both bt-phases counts)" "  $escaped-"
	done
	btscript -g -e page-faults --period 1 -- "./$name" 0 >stacks
	both bt-flame stacks >flame.svg
	contains "$(xmllint --xpath 'string(/)' flame.svg)" "${escaped/;/:} ("
}

@test "the output of a real perf is read" {
	needs_bpf
	needs_program perf
	perf stat -I 20 -x, -e task-clock,page-faults -o perf.csv -- event_loop 4
	matches "$(both bt-phases perf.csv)" '^phase +start +end +seconds +task-clock +page-faults/s'
	perf record -q -N -g -e page-faults -c 1 -- event_loop 1
	perf script --header >perf.txt
	same "$(frames perf.txt | head -n 1)" "all ($(perf script -F tid | wc -l), 100.00%)"
	same "$(both bt-gaps perf.txt | grep -c ' page-faults: *$\| page-faults:$')" 20
}
