#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Tests the commands that the README, docs/ and --help show, as far as that needs no kernel.
. "$(dirname "$0")/lib.bash"

# Prints each command that starts a guest, from the indented lines and from the README's table.
# A real case stands in for the one that docs/adding-a-case.md makes up.
# shellcheck disable=SC2016 # the dollars and backquotes are the manual's
guest_commands() {
	sed -e ':join' -e '/\\$/ { N; s/\\\n *//; b join }' "$@" |
		sed -nE 's/^( +|\| [^|]* \| `)(build\/)?ptcheck ((vm|explore|bisect|series) [^`]*).*/\3/p' |
		sed 's/\$bad/--kernel bzImage/; s/"$(ci[^)]*)"/bzImage/' |
		sed -E 's/ (NAME|head\.enable-again)\b/ head.disable/'
}

# Options and names are checked first, so a right command gets as far as a file that is not there.
refused_commands() {
	local command

	while read -r command; do
		HOME=$WORK NO_SETUP=1 GIT_CEILING_DIRECTORIES=$WORK/.. sh -c "\"\$0\" $command" "$PTCHECK" >said 2>&1 </dev/null || true
		grep -qE 'No such file or directory|not.* git' said || echo "$command: $(cat said)"
	done < <(guest_commands "$@")
}

all_accepted() {
	local command pages=("$TOP"/README.md "$TOP"/docs/*.md help)

	for command in vm explore bisect series; do
		"$PTCHECK" "$command" --help | grep -vF '[' # not the lines of usage
	done >help
	[ "$(guest_commands "${pages[@]}" | wc -l)" -ge 50 ]
	refused_commands "${pages[@]}" >refused
	expect_no_line . refused
}
check "the options and names in the manual's commands are accepted" all_accepted

mistakes() {
	printf '    ptcheck vm --kernel bzImage %s\n' race --everything 'head.disabel' '--all race' >wrong.md
	printf '    ptcheck vm --kernel bzImage \\\n        --cpu skylack\n' >>wrong.md
	expect_equal 4 "$(refused_commands wrong.md | grep -c '^vm ')"
}
check "a command with a wrong option or name is noticed" mistakes
