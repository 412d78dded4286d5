// SPDX-License-Identifier: GPL-2.0
#include "options/command.h"

int main(int argc, char **argv)
{
	return cli_run(argc, argv);
}
