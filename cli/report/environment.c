// SPDX-License-Identifier: GPL-2.0
/* What a reader needs to know of the machine that ran a test. */
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "report/document.h"
#include "util/alloc.h"
#include "util/text.h"

/* Null on architectures whose kernel names no model. */
static struct json_object *cpu_model(void)
{
	FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	struct json_object *model = NULL;
	char line[256];

	if (!cpuinfo)
		return NULL;
	while (!model && fgets(line, sizeof(line), cpuinfo)) {
		char *value = line;
		const char *name = text_trim(strsep(&value, ":"));

		if (value && !strcmp(name, "model name"))
			model = value_from_text(text_trim(value));
	}
	fclose(cpuinfo);
	return model;
}

struct json_object *environment_describe(void)
{
	struct json_object *environment = must_alloc(json_object_new_object());
	struct utsname system = {};

	uname(&system);
	object_put(environment, "dctest", value_from_text(DCTEST_VERSION));
	object_put(environment, "host", value_from_text(system.nodename));
	object_put(environment, "kernel", value_from_text(system.release));
	object_put(environment, "architecture", value_from_text(system.machine));
	object_put(environment, "cpu", cpu_model());
	object_put(environment, "cpu_count", json_object_new_int(sysconf(_SC_NPROCESSORS_ONLN)));
	object_put(environment, "labels", must_alloc(json_object_new_object()));
	return environment;
}
