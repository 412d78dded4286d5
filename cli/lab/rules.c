// SPDX-License-Identifier: GPL-2.0
#include <nftables/libnftables.h>
#include <string.h>

#include "lab/rules.h"
#include "util/alloc.h"
#include "util/error.h"

struct batch {
	const char *commands;
	const char *action;
	const char *remedy;
};

static int run_batch(void *context)
{
	struct nft_ctx *nft = must_alloc(nft_ctx_new(NFT_CTX_DEFAULT));
	const struct batch *batch = context;
	int err = 0;

	nft_ctx_buffer_output(nft);
	nft_ctx_buffer_error(nft);
	if (nft_run_cmd_from_buffer(nft, batch->commands)) {
		const char *cause = nft_ctx_get_error_buffer(nft);

		err = fail(EXIT_UNMEASURED, "cannot %s (%.*s); %s", batch->action,
			   (int)strcspn(cause, "\n"), cause, batch->remedy);
	}
	nft_ctx_free(nft);
	return err;
}

int rules_run(const struct netns *netns, const char *commands, const char *action,
	      const char *remedy)
{
	return netns_call(netns->fd, run_batch, &(struct batch){ commands, action, remedy });
}
