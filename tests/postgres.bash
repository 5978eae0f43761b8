# Private PostgreSQL servers.
# shellcheck disable=SC2154

# The server finds its files relative to its binary, so the copy keeps Debian's layout.
copy_postgres() {
	local from=${WORKLOADS%/*}/servers programs=usr/lib/postgresql/15 data=usr/share/postgresql/15

	[[ -x $from/$programs/bin/postgres ]] || from=
	[[ -x $from/$programs/bin/postgres ]] || missing postgresql-15
	mkdir -p $programs/{bin,lib} ${data%/*}
	cp "$from/$programs"/bin/{postgres,initdb,pgbench} $programs/bin
	cp "$from/$programs"/lib/{plpgsql,dict_snowball}.so $programs/lib
	cp -r "$from/$data" $data
	chmod -R a+rX usr
	PATH=$PWD/$programs/bin:$PATH
}

# start_postgres [PORT]: sets $postmaster. It listens only on a socket in this test's directory.
start_postgres() {
	share
	unset "${!PG@}"
	export PGPORT=${1:-5432} PGHOST=$PWD PGUSER=shop PGDATABASE=postgres
	export PGDATA=$PWD/data${1:-}
	as_nobody initdb --no-sync --auth=trust --username=shop >initdb.log
	spawn setpriv --reuid=65534 --regid=65534 --clear-groups --pdeathsig=INT \
		postgres -k "$PGHOST" -c listen_addresses= -c jit=off -c autovacuum=off 2>>postgres.log
	postmaster=$spawned
	postmasters+=("$postmaster")
	await grep -qs '^ready' "$PGDATA/postmaster.pid"
}

# A fast shutdown, in which each server ends its own children and frees its shared memory.
stop_postgres() {
	for postmaster in "${postmasters[@]}"; do
		kill -INT "$postmaster"
		reap "$postmaster"
	done
}
