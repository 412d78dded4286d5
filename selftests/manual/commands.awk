# SPDX-License-Identifier: GPL-2.0
# Prints the commands in a Markdown file's code blocks, or in a help's examples, one a line.

/^ *```/ { fenced = !fenced }
/^Examples:$/ { examples = 1 }

going_on || fenced || examples || /^    / {
	line = $0
	sub(/^ +/, "", line)
	command = going_on ? command line : line
	going_on = sub(/\\$/, "", command)
	# As a step of a CI job, or after a prompt.
	sub(/^(- )?(run: |\$ )?/, "", command)
	# A server is bounded like all else, and so need not go to the background.
	sub(/ &( +#.*)?$/, "", command)
	if (!going_on && command ~ /^([A-Z_]+=('[^']*'|[^ ]*) +)*(sudo +)?(build\/)?dctest(-model)? /)
		print command
}
