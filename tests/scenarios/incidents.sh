# SPDX-License-Identifier: GPL-3.0-or-later
# Faults in real software: the first finding names each, and an idle service has none.
#
#   WPROF_ALL_INCIDENTS=1   also runs those that are slow to set up
#   WPROF_KEEP=DIRECTORY    keeps the recordings, to read their reports
. "$WPROF_SOURCE/tests/lib/findings.sh" || exit 99

sources=$tests_dir/targets/incidents
PATH=$PATH:/usr/sbin:$(printf '%s:' /usr/lib/postgresql/*/bin)/sbin
export PYTHONDONTWRITEBYTECODE=1 GOCACHE=$scratch/go-cache GOFLAGS=-buildvcs=false GOTOOLCHAIN=local
seconds=1 options=() before_recording=(true)

slow() {
	[ "${WPROF_ALL_INCIDENTS:-}" ] || skip 'it is slow: set WPROF_ALL_INCIDENTS'
	seconds=2
	"$@"
}

peer() {
	exec python3 "$sources/peer.py" "$@" 2>>peer.log
}

# Each service sets $service to its pid and, if it speaks HTTP, $port.
serve() {
	"$@" >>log 2>&1 &
	service=$!
}

# A server's workers outlive a master that is killed, so they are killed too.
record() {
	mapfile -t descendants < <(pgrep -P "$service")
	"${before_recording[@]}" && wprof -q -p "$service" -d "$seconds" "${options[@]}" -o run.wprof || return
	mapfile -t descendants < <(pgrep -P "$service")
	[ -z "${WPROF_KEEP:-}" ] || cp run.wprof "$WPROF_KEEP/$checks.wprof"
}

# finds KIND_REGEX TEXT_REGEX
finds() {
	record && first_finding run.wprof "$@"
}

finds_nothing() {
	record && is_idle run.wprof
}

# backend SECONDS
backend() {
	start peer backend "$1" && export BACKEND=$reply
}

# over_http SERVICE BACKEND_SECONDS PATH CLIENTS KIND_REGEX TEXT_REGEX
over_http() {
	backend "$2" && "$1" && start peer clients "$port" "$3" "$4" && finds "$5" "${6//BACKEND/$BACKEND}"
}

# idles_over_http SERVICE PATH: a client's connection stays open, as does any to the backend.
idles_over_http() {
	backend 0 && "$1" && start peer lingerer "$port" "$2" && finds_nothing
}

## nginx

start_nginx() {
	port=$(peer port) && cat >nginx.conf <<-END && serve nginx -p "$scratch" -c nginx.conf -e stderr
		daemon off; pid nginx.pid; worker_processes 2; events {}
		http {
			access_log off;
			$(printf '%s_temp_path .;' client_body proxy fastcgi uwsgi scgi)
			upstream api { server 127.0.0.1:$BACKEND; keepalive 4; }
			server {
				listen 127.0.0.1:$port;
				location / { return 204; }
				location /api { proxy_pass http://api; proxy_http_version 1.1; proxy_set_header Connection ""; }
			}
		}
	END
}
check 'nginx: idle' needs nginx idles_over_http start_nginx /api
check 'nginx: a slow upstream' \
	needs nginx over_http start_nginx 0.3 /api 4 'wait|stall' 'a reply from tcp 127.0.0.1:BACKEND'

## Redis

redis() {
	redis-cli -s redis.sock "$@" >/dev/null
}

start_redis() {
	serve redis-server --port 0 --unixsocket redis.sock --save '' && eventually redis ping
}

redis_idles() {
	start_redis || return
	redis-cli -s redis.sock blpop jobs 0 &
	finds_nothing
}
check 'Redis: idle, with a client in BLPOP' needs redis-server redis_idles

redis_runs_script() {
	start_redis || return
	redis-cli -s redis.sock -r -1 -i 0.01 ping >/dev/null &
	redis-cli -s redis.sock -r -1 -i 0.8 eval 'for i = 1, 2e7 do local s = i % 7 end' 0 >/dev/null &
	finds 'stall|cpu' 'running.*(lua|eval)'
}
check 'Redis: a script blocks the loop' needs redis-server slow redis_runs_script

## gunicorn

start_gunicorn() {
	port=$(peer port) &&
		serve gunicorn --pythonpath "$sources" --bind "127.0.0.1:$port" "${@:---workers=2}" shop:app
}

threaded_gunicorn() {
	start_gunicorn --threads 4
}
check 'gunicorn: idle' needs gunicorn slow idles_over_http threaded_gunicorn /
check 'gunicorn: a backend that never answers' \
	needs gunicorn over_http start_gunicorn 1000 /charge_card 4 'hung|wait' 'a reply from tcp 127.0.0.1:BACKEND'
check 'gunicorn: a handler that sleeps' \
	needs gunicorn slow over_http start_gunicorn 0 /pause_for_quota 4 wait '^2 of 3 .* asleep'
check 'gunicorn: a lock that is held across a request to the backend' \
	needs gunicorn slow over_http threaded_gunicorn 0.1 /reserve_stock 4 'contention|wait' 'a reply from tcp 127.0.0.1:BACKEND'
check 'gunicorn: a slow subprocess' \
	needs gunicorn slow over_http start_gunicorn 0 /make_thumbnail 4 wait 'gunicorn .*child sleep'

## node

start_node() {
	start node "$sources/server.cjs" && service=$target port=$reply
}
check 'node: idle' needs node idles_over_http start_node /proxy
check 'node: a slow upstream' \
	needs node over_http start_node 0.3 /proxy 4 'wait|stall' 'a reply from tcp 127.0.0.1:BACKEND'
check 'node: hashing blocks the loop' needs node slow over_http start_node 0 /login 1 stall 'running'

## Go

start_go() {
	(cd "$sources/goservice" && go build -o "$scratch/goservice" .) &&
		start ./goservice && service=$target port=$reply
}

by_goroutine() {
	options=(--goroutines)
	"$@"
}

advises_goroutines() {
	backend 0 && start_go && start peer clients "$port" /reserve 8 && record &&
		wprof -i run.wprof | head -n 5 >top && contains top --tasks
}
check 'Go: idle' needs go slow by_goroutine idles_over_http start_go /charge
check 'Go: a backend that never answers' \
	needs go slow by_goroutine over_http start_go 1000 /charge 8 wait ' 8 goroutines.*main.chargeCard'
check 'Go: the same, by thread' \
	needs go slow over_http start_go 1000 /charge 8 'hung|wait' 'a reply from tcp 127.0.0.1:BACKEND'
check 'Go: a contended mutex' \
	needs go slow by_goroutine over_http start_go 0 /reserve 8 contention ' 7 goroutines.*main.reserveStock'
check 'Go: by thread, the first screen says how to see goroutines' needs go slow advises_goroutines

## The JVM

start_java() {
	javac -d . "$sources/Shop.java" && start java Shop && service=$target port=$reply
}

# A perf map's names take the place of wprof's own.
java_with_names() {
	JAVA_TOOL_OPTIONS='-Xcomp -XX:TieredStopAtLevel=1' start_java && before_recording=(jcmd "$service" Compiler.perfmap)
}
check 'JVM: idle' needs javac slow idles_over_http start_java /charge
check 'JVM: a backend that never answers' \
	needs javac slow over_http start_java 1000 /charge 6 hung 'a reply from tcp .*:BACKEND'
check 'JVM: a contended monitor' \
	needs javac slow over_http start_java 0 /reserve 6 'contention|hung' 'monitor Shop.class, in Shop.reserveStock'
check 'JVM: a future that is never completed' needs javac slow over_http start_java 0 /quote 6 hung ' in Shop.handle'
check 'JVM: a future that is never completed, with a perf map' \
	needs jcmd slow over_http java_with_names 0 /quote 6 hung ' of 7 .* in Shop.handle'
check 'JVM: idle, with a perf map' needs jcmd slow idles_over_http java_with_names /charge

## PostgreSQL

start_postgres() {
	prepare_unprivileged_user && "${unprivileged[@]}" initdb -N -A trust -U test data >log &&
		serve "${unprivileged[@]}" postgres -D data -k "$scratch" -h '' &&
		export PGHOST=$scratch PGUSER=test PGDATABASE=postgres &&
		eventually psql -c 'create table stock as select 1 as count'
}

# session SQL CLIENT...: the client prints a line and stays connected.
session() {
	{ echo "$1; select 1;" && cat; } | "${@:2}"
}

postgres_idles() {
	start_postgres && start session 'set jit = off' psql -qAt && finds_nothing
}

postgres_waits_for_row() {
	start_postgres && start session 'begin; update stock set count = 2' psql -qAt || return
	for _ in 1 2 3; do
		psql -c 'update stock set count = 3' &
	done
	eventually eval '[ "$(psql -Atc "select count(*) from pg_locks where not granted")" = 3 ]' &&
		finds 'hung|contention' '^3 of .* waiting for a lock'
}

postgres_computes() {
	start_postgres || return
	psql -c 'select max(md5(generate_series::text)) from (select generate_series(1, 100000000)) s' &
	finds cpu 'postgres.* running'
}
check 'PostgreSQL: idle' needs initdb slow postgres_idles
check 'PostgreSQL: a row lock that an idle transaction holds' needs initdb slow postgres_waits_for_row
check 'PostgreSQL: an expensive query' needs initdb slow postgres_computes

## MariaDB and memcached

sql() {
	mariadb --no-defaults -S "$scratch/sql.sock" --skip-column-names "$@"
}

start_mariadb() {
	local common=(--no-defaults --datadir="$scratch/data" --user="$(id -un)")
	mariadb-install-db "${common[@]}" >log && serve mariadbd "${common[@]}" --skip-networking \
		--socket="$scratch/sql.sock" --pid-file="$scratch/sql.pid" &&
		eventually sql -e 'create table test.stock engine = innodb select 1 as count'
}

mariadb_waits_for_row() {
	start_mariadb && start session 'begin; update test.stock set count = 2' sql -n || return
	for _ in 1 2 3; do
		sql -e 'update test.stock set count = 3' &
	done
	eventually eval '[ "$(sql -e "select count(*) from information_schema.innodb_lock_waits")" -ge 3 ]' &&
		finds hung '^3 of'
}
check 'MariaDB: idle' needs mariadbd slow eval 'start_mariadb && finds_nothing'
check 'MariaDB: a row lock' needs mariadbd slow mariadb_waits_for_row

memcached_idles() {
	serve memcached -u "$(id -un)" -s "$scratch/cache.sock" && eventually test -S cache.sock && finds_nothing
}
check 'memcached: idle' needs memcached slow memcached_idles

## Python's threads, processes and asyncio

# in_python MODE ASSERTION...
in_python() {
	start python3 "$sources/workers.py" "$1" && service=$target && eventually has_state "$service" S && "${@:2}"
}
check 'Python: idle consumers, timers and pools' needs python3 in_python idle_pools finds_nothing
check 'Python: an idle pool of processes' needs python3 slow in_python idle_processes finds_nothing
check 'Python: an idle HTTP server' needs python3 slow in_python idle_server finds_nothing
check 'Python: an idle event loop' needs python3 slow in_python idle_loop finds_nothing
check 'Python: futures that are never completed' \
	needs python3 in_python lost_price finds 'hung|wait' '^3 threads .* a result .*fetch_price'
check 'Python: an empty pool of connections' \
	needs python3 slow in_python empty_pool finds 'hung|wait' '^3 threads .* a pool .*get_connection'
check 'Python: a semaphore without permits' \
	needs python3 slow in_python no_permits finds 'hung|wait' '^3 threads .* a pool .*resize_image'
check 'Python: a full queue' needs python3 slow in_python full_queue finds 'hung|wait' 'a full queue .*record_event'
check 'Python: endless retries' needs python3 slow in_python retries finds wait 'asleep in .*fetch_rates'
check 'Python: a child that does not end' needs python3 slow in_python slow_child finds wait convert_report
check 'Python: threads that compete for the GIL' \
	needs python3 slow in_python crowded_gil finds contention 'GIL.*parse_rows'

idle_shell_loop() {
	start sh -c 'echo ready; while sleep 0.3; do :; done' && service=$target && record &&
		json_holds run.wprof "all(f['state'] == 'CPU wait' for f in findings)"
}
check "a shell's loop around sleep makes no finding" idle_shell_loop

asyncio_sleeps() {
	start python3 "$sources/blocked_loop.py" && service=$target seconds=2 && finds 'stall|wait' asleep
}
check 'asyncio: a sleep blocks an event loop that has no listening socket' asyncio_sleeps

## Pipelines, C++ and Rust

# pipeline COMMAND ASSERTION...
pipeline() {
	start sh -c "echo ready; $1" && service=$target && eventually pgrep -P "$service" -x wc && "${@:2}"
}
check 'a pipeline: idle' pipeline 'cat | gzip | wc -c' finds_nothing
check 'a pipeline: one stage is slow' pipeline 'seq 1000000000 | cat | gzip -9 | wc -c' finds '.*' 'gzip.* running'

# compiled 'COMPILER ARGUMENT...' FILE ASSERTION...
compiled() {
	$1 -o program "$sources/$2" && start ./program && service=$target && "${@:3}"
}
check 'C++: futures that are never fulfilled' \
	needs g++ slow compiled 'g++ -O2 -g -pthread' futures.cc finds hung '^3 of 9 .* a result .* in price_basket'
check 'Rust: a full channel' \
	needs rustc slow compiled 'rustc -O -g' channel.rs finds 'wait|hung' 'full queue .* in channel::forward_event'
finish
