# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Completion for sdepot. Commands and options come from its own help.

_sdepot_modules() {
	find "/lib/modules/$(uname -r)/" -name '*.ko*' -printf '%f\n' 2>/dev/null | sed 's/\.ko.*//'
}

_sdepot_words() {
	local command=${COMP_WORDS[1]}

	case $COMP_CWORD:$3:$2 in
	1:*) "$1" --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\).*/\1/p' ;;
	*:--format:*) echo pprof folded ;;
	*:-m:* | *:--module:* | *:--with:*) _sdepot_modules ;;
	*:-[opdn]:* | *:--output:* | *:--suppress:* | *:--ko:* | *:--journal:* | *:--device:* | *:*:*/*) ;;
	*:*:-*) "$1" "$command" --help | grep -o -- ' --[a-z][a-z-]*' ;;
	*)
		case $command in
		leaks | watch) _sdepot_modules && compgen -f -X '!*.ko' -- "$2" ;;
		stats | show) "$1" stats 2>/dev/null | awk 'NR > 1 { print $1 }' ;;
		*) "$1" stats 2>/dev/null | awk 'NR > 1 { sub(/^watch\./, ""); print $1 }' ;;
		esac
		;;
	esac
}

# The words are only compared, never expanded: a depot may have any name.
_sdepot() {
	local word
	COMPREPLY=()
	[[ " ${COMP_WORDS[*]:0:COMP_CWORD} " != *' -- '* ]] || return
	while read -r word; do
		[[ $word != "$2"* ]] || COMPREPLY+=("$word")
	done < <(_sdepot_words "$@" | tr -s ' ' '\n' | grep .)
}

complete -o default -o filenames -F _sdepot sdepot
