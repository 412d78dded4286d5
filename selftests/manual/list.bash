# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# The name of every command, a line each, from the list in the help.
list_commands()
{
	"$DCTEST" help | sed -nE '/^Exit status/q; s/^  ([a-z][-a-z0-9]*( [-a-z0-9]+)?)(  .*|$)/\1/p'
}
