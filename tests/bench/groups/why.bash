# shellcheck shell=bash disable=SC2154
# The cost of --why on requests that are quick.

quick_requests() {
	local shop=(causes quick "$FEW_HITS")

	inside plain "${on_one_cpu[@]}" btstat -x, -o out -e 'sdt_shop:request__*' "${shop[@]}"
	expect "btstat's count" "$(awk -F, '/sdt/ { sum += $1 } END { print sum }' out)" $((2 * FEW_HITS))
	await_keepers
	inside explained "${on_one_cpu[@]}" btscript -o out --span 'sdt_shop:request(path:str)' --slower 20ms --why "${shop[@]}"
	! grep 'lost' errors || die "--why lost events"
	await_keepers
}

# selects NAME TOOL...: pgbench's rate.
selects() {
	"${@:2}" -o out -p "$postmaster" -- pgbench -n -S -c 2 -j 2 -t $((20000 / shrink)) >errors 2>&1 || die "$(<errors)"
	! grep 'lost' errors || die "$1: events were lost"
	awk '$1 == "tps" { print $3 }' errors >>"$1"
	await_keepers
}

# beside_postgres COMMAND...: runs it while $postmaster, a copy, has pgbench's tables.
beside_postgres() {
	local home postmaster nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups --pdeathsig=INT)

	home=$(mktemp -d)
	chmod 1777 "$home"
	cp -r "$build/servers/usr" "$home"
	local -x PATH=$home/usr/lib/postgresql/15/bin:$PATH PGHOST=$home PGDATA=$home/data PGUSER=shop PGDATABASE=postgres
	env -C "$home" "${nobody[@]}" initdb --no-sync --auth=trust --username=shop >/dev/null
	env -C "$home" "${nobody[@]}" postgres -k "$home" -c listen_addresses= -c autovacuum=off 2>/dev/null &
	postmaster=$!
	until grep -qs '^ready' "$PGDATA/postmaster.pid"; do sleep 0.05; done
	pgbench -i -q 2>/dev/null
	"$@"
	kill -INT $postmaster
	wait $postmaster
	rm -r "$home"
}

why() {
	local query=sdt_postgresql:query

	heading "--slower 20ms --why, to a count of its probes"
	interleave $((runs * 4 + 1)) quick_requests
	within "100,000 quick requests (CPU seconds inside)" explained.inside plain.inside 1.3
	beside_postgres interleave $((runs * 2 + 1)) "selects counted_rate btstat -e ${query}__start,${query}__done" \
		"selects explained_rate btscript --span $query(query:str) --slower 20ms --why"
	row "pgbench -S, two clients (transactions a second)" "$(spread explained_rate)" "$(spread counted_rate)" \
		"$(quotient explained_rate counted_rate)" '>=' 0.95
}
