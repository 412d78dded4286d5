// SPDX-License-Identifier: GPL-2.0
#include "bench/rig_needs.h"
#include "options/common.h"
#include "util/error.h"

int rig_need_ports(const struct invocation *call, unsigned int count, const char *roles)
{
	const struct port_options *options = options_get(call->options, &port_group);
	size_t named = options->ports.count + options->to.count;

	if (port_options_builtin(options) || named >= count)
		return 0;
	return fail(EXIT_USAGE, "%s needs %u ports and has %zu; name in --ports, in this order, %s",
		    call->command->name, count, named, roles);
}

int refuse_options(const struct invocation *call, const char *const *options, const char *reason)
{
	for (; *options; options++) {
		if (options_given(call->options, *options))
			return fail(EXIT_USAGE, "%s %s; leave out --%s", call->command->name,
				    reason, *options);
	}
	return 0;
}
