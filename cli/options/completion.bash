# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Completion for bash. dctest itself knows the commands, options, choices and ports.

_dctest()
{
	# shellcheck disable=SC2034
	local cur prev words cword split before answer

	_init_completion -s -n : || return
	before=("${words[@]:1:cword-1}")
	# In --option=value, the option counts as a word of its own.
	[[ $split != true ]] || before+=("$prev")

	mapfile -t answer < <("${1/#\~/$HOME}" help --complete "${before[@]}" "$cur" 2>/dev/null)
	if [[ ${answer[0]-} == files ]]; then
		_filedir
		return
	fi
	COMPREPLY=("${answer[@]:1}")
	__ltrim_colon_completions "$cur"
	# Whoever can make a namespace chooses a port's name, so the shell has to quote it.
	[[ ${COMPREPLY[*]} != *[^[:alnum:]/,.:_\ -]* ]] || compopt -o filenames
}

complete -F _dctest dctest
