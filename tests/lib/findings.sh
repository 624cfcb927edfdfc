# SPDX-License-Identifier: GPL-3.0-or-later
# Assertions on the findings in a recording.
. "$WPROF_SOURCE/tests/lib/common.sh" || exit 99

have python3 || skip_all 'python3 is not installed'

evaluate='
import json, re, sys
members = json.load(sys.stdin)
for finding in members["findings"]:
    print(finding["kind"], finding["text"], sep=": ")
print(members.get("verdict", ""))
sys.exit(not eval(sys.argv[1], dict(members, re=re, arguments=sys.argv[2:])))'

# json_holds RECORDING EXPRESSION [ARGUMENT...]: Python, with the members of wprof's JSON as its variables.
json_holds() {
	wprof -q -i "$1" -f json | python3 -c "$evaluate" "${@:2}"
}

# A busy machine may keep any target from its CPU, which is then a true finding too.
planted='[f for f in findings if f["kind"] != "no_cpu"]'

# first_finding RECORDING KIND_REGEX TEXT_REGEX
first_finding() {
	json_holds "$1" "re.fullmatch(arguments[0], ${planted}[0]['kind']) and \
re.search(arguments[1], ${planted}[0]['text'])" "$2" "$3"
}

# is_idle RECORDING
is_idle() {
	json_holds "$1" "all(f['state'] == 'CPU wait' for f in findings) and (findings or ' idle' in verdict)"
}
