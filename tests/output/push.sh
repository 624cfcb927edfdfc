# SPDX-License-Identifier: GPL-3.0-or-later
# --push, against a stand-in for Pyroscope on loopback.  The checks that wait for wprof's time limits run
# only with WPROF_FULL_LENGTH=1.
. "$WPROF_SOURCE/tests/lib/background.sh" || exit 99

export no_proxy='*'
unset "${!WPROF_PUSH_@}"
no_library='--push needs (libcurl|a library)'
secret=s3cr3t-token

if [[ $(wprof --push '?' -- true 2>&1) =~ $no_library ]]; then
	check 'without libcurl, --push is refused with the reason' \
		eval 'refuses "$no_library" --push http://127.0.0.1:1 -- touch ran && [ ! -e ran ]'
	check 'periods reach a server' skip 'there is no libcurl'
	finish
	exit
fi

# serve [CERTIFICATE]: starts the stand-in, which does not listen yet, and sets $server and $url.
serve() {
	start python3 "$tests_dir/targets/ingest_server.py" "$@" || return
	server=$target to_server=$to_target from_server=$from_target url=http${1:+s}://127.0.0.1:$reply
}

tell() {
	echo "$1" >&"$to_server" && read -r -t 60 -u "$from_server" _
}

full_length() {
	[ "${WPROF_FULL_LENGTH:-}" ] || skip 'it needs WPROF_FULL_LENGTH=1'
	"$@"
}

# Each period has reached the server once: its files are those that wprof wrote itself.
got_each_once() {
	diff <(md5sum own*.pb.gz | cut -c 1-32 | sort) <(md5sum got-*.pb.gz | cut -c 1-32 | sort)
}

push_periods() {
	start "./$service" &&
		begin -p "$target" --push "$url" --every "${1:-200ms}" -o 'own%C.pb.gz' -o 'own%C.folded'
}

pprof_total() {
	HOME=$scratch go tool pprof -top -unit=us -nodefraction=0 "$@" |
		sed -n 's/^Showing nodes accounting for \([0-9]*\).*/\1/p'
}

keeps_credentials() {
	serve && tell listen && tell 200 || return
	WPROF_PUSH_TOKEN=$secret no_proxy='' http_proxy=http://127.0.0.1:1 wprof --push "$url" -- sh -c 'env; sleep 0.1' >inherited &&
		contains inherited '^PATH=' && lacks inherited "$secret" && contains requests '^200'
}
check 'credentials reach neither a launched command nor, on loopback, a proxy' needs python3 keeps_credentials

survives_outages() {
	serve && push_periods && eventually grep 'cannot push.*try again' stderr && tell 503 && tell listen &&
		eventually grep '^503' requests && tell 200 && eventually grep 'takes periods again' stderr &&
		kill -STOP "$server" && request spin 100 && after_periods 'own*.pb.gz' 2 &&
		kill -CONT "$server" && end && got_each_once && lacks stderr 'twice|dropped' &&
		cat own*.folded >all || return
	have go || return 0
	within "$(pprof_total got-*.pb.gz)" "$(total all)" &&
		within "$(pprof_total -sample_index=cpu got-*.pb.gz)" \
			$(($(total all) - $(total all '\[wait:')))
}
check 'a server that refuses, fails, hangs and comes back gets each period once, with the right totals' \
	survives_outages

survives_a_long_hang() {
	serve && tell listen && push_periods && after_periods 'got*' 1 && kill -STOP "$server" &&
		eventually grep 'did not answer in time' stderr && sleep 12 && kill -CONT "$server" &&
		eventually grep 'takes periods again' stderr && end && got_each_once &&
		lacks stderr 'twice|dropped'
}
check 'a server that hangs past the time limit gets no period twice' full_length survives_a_long_hang

sends_the_last_period() {
	serve && tell listen &&
		WPROF_PUSH_TOKEN=$secret WPROF_PUSH_TENANT=team1 \
			exits 0 wprof --push "$url/base/" --label env='a b&c' \
			--label host=web1 -o whole.folded -- sleep 0.1 && [ ! -s stdout ] &&
		contains requests '^200\|/base/ingest\?format=pprof&spyName=wprof&name=' \
			'name=sleep\{env=a b&c,host=web1\}&from=[0-9]{10}&until=[0-9]{10}\|' \
			"Bearer $secret.team1$" && within "$(wc -l <requests)" 1 &&
		wprof -i got-1.pb.gz --folded | same_text whole.folded -
}
check 'the last period is sent at the end, with the labels, the token and the tenant' sends_the_last_period

keeps_the_secret() {
	serve && tell listen && tell 401 && printf '%s\r\n' "$secret" >password &&
		WPROF_PUSH_USER=ann WPROF_PUSH_PASSWORD_FILE=password \
			refuses 'dropped 1 of 1 period: it answered 401' --push "$url" -- sleep 0.1 &&
		within "$(wc -l <requests)" 1 &&
		contains requests "Basic $(printf ann:%s "$secret" | base64)" && lacks stderr "$secret|Basic"
}
check 'a refusal is not retried, and no message repeats the credentials' keeps_the_secret

check "the server's reason for a refusal is shown" \
	eval 'serve && tell listen && tell 422 && refuses "answered 422, no good" --push "$url" -- sleep 0.1'

owns_up_to_a_repeat() {
	serve && tell swallow && tell listen && says 'sent 1 period again' --push "$url" -- sleep 0.1 &&
		within "$(count_files 'got*')" 1
}
check 'a period that gets no answer is sent again, and wprof says so' owns_up_to_a_repeat

check 'a server that never says 100 Continue gets each period' \
	eval 'serve && tell plain && tell listen && exits 0 wprof --push "$url" --every 100ms \
		-o own%C.pb.gz -d 0.2 -- sleep 0.3 && got_each_once'

drops_the_oldest() {
	local dropped
	serve && push_periods 2ms && eventually grep 'queue of --push is full' stderr && tell listen &&
		eventually grep 'takes periods again' stderr && end 125 &&
		dropped=$(sed -n 's/.*--push dropped \([0-9,]*\) of \([0-9,]*\) .*/\2 - \1/p' stderr |
			tr -d ,) &&
		within "$(count_files 'got*')" $((dropped)) && at_least $((dropped)) 360
}
check 'a full queue drops periods, and counts them' full_length drops_the_oldest

check 'at the end, a server that is down is given up in time' full_length \
	eval 'serve && push_periods && began=$SECONDS && end 125 && within $((SECONDS - began)) 4 10'

gives_up_at_a_signal() {
	serve && push_periods && eventually grep 'cannot push' stderr && kill -TERM "$profiler" &&
		eventually signal_has_ended_it && { wait "$profiler" || within $? 125; } &&
		contains stderr 'dropped ([0-9]+) of \1 period'
}
signal_has_ended_it() {
	kill -TERM "$profiler"
	has_exited "$profiler"
}
check 'a further signal ends the wait for a server that is down' gives_up_at_a_signal

verifies_certificates() {
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem &&
		cat key.pem ca.pem >server.pem && serve server.pem && tell listen && push_periods &&
		eventually grep -i 'cannot push.*certificate' stderr && [ ! -e requests ] &&
		kill -KILL "$profiler" &&
		WPROF_PUSH_CA_FILE=ca.pem exits 0 wprof --push "$url" -- sleep 0.1 && contains requests '^200'
}
check 'a certificate is verified' needs openssl verifies_certificates

# refuses_quietly REGEX ARGUMENT...: nothing is launched, and the secret is not repeated.
refuses_quietly() {
	refuses "$@" -- touch ran && [ ! -e ran ] && lacks stderr "$secret"
}
check 'a password in the URL is refused' \
	refuses_quietly WPROF_PUSH_USER --push "http://ann:$secret@127.0.0.1:1"
check 'a URL with parameters is refused' \
	refuses_quietly 'without parameters' --push "http://127.0.0.1:1?k=$secret"
check 'a URL of another scheme is refused' refuses_quietly "server's URL" --push file:///dev/null
check 'a label that Pyroscope cannot parse is refused' \
	refuses_quietly 'comma.*--label env' --push http://127.0.0.1:1 --label env=a,b
check 'a missing file of credentials is refused' \
	eval 'WPROF_PUSH_TOKEN_FILE=$secret refuses_quietly "WPROF_PUSH_TOKEN_FILE names" \
		--push http://127.0.0.1:1'
check 'a token of two lines is refused' \
	eval 'WPROF_PUSH_TOKEN=$(printf "%s\nx" $secret) refuses_quietly "one line" --push http://127.0.0.1:1'
finish
