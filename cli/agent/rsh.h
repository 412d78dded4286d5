/* SPDX-License-Identifier: GPL-2.0 */
/* The command line that runs something on another host. */
#ifndef AGENT_RSH_H
#define AGENT_RSH_H

/* Fails with EXIT_USAGE unless @host is [USER@]NAME, where NAME may be an address or [IPv6]. */
int rsh_check_host(const char *host);

/* Splits @text into words as a shell would, but runs nothing. @what names it in a failure. */
int rsh_split(const char *what, const char *text, char ***words);

/*
 * Sets *@argv to what runs @command, which ends with NULL, on @host. @rsh is the value of --rsh, or
 * NULL for ssh. Without "%h" in it, it is used like ssh: the host follows, and then the words,
 * quoted for the remote shell. With "%h" for the host, the words follow as they are, which suits
 * "kubectl exec -i %h --" and "srun -w %h"; they are still quoted if a word of @rsh is ssh.
 */
int rsh_argv(const char *rsh, const char *host, const char *const *command, char ***argv);

/* @word as a shell would need it. The caller frees it. */
char *rsh_quote(const char *word);

/* Frees the words of rsh_split() or rsh_argv(), or NULL. */
void rsh_free(char **words);

#endif
