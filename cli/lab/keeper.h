/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One process owns a whole lab. It is the first of a PID namespace that holds every host, and its
 * descriptors hold the networks, so nothing outlives it. It has no files: clients find it under an
 * abstract socket name, and each side checks that the other is the same user.
 */
#ifndef LAB_KEEPER_H
#define LAB_KEEPER_H

#include "lab/message.h"

/*
 * Brings @lab up as @name and returns a connection. The lab ends with that connection unless
 * "detach" is sent on it. Errors go through fail().
 */
int keeper_start(struct lab *lab, const char *name);

/* The same for a lab that is never detached, under a name that no other run has. */
int keeper_start_temporary(const char *path, char **name);

/* Takes the lab down, waits until all of it is gone, and closes @connection. */
int keeper_stop(int connection);

/* Returns a connection, or -errno with no failure recorded. NULL is the lab around this process. */
int keeper_try(const char *name);

/* By name, by file, or with NULL the lab around this process or else the only one that is up. */
int keeper_connect(const char *which);

/* The names of this user's labs, in order. */
void keeper_list(struct name_list *names);

/* The keeper's side. */
void __noreturn keeper_main(struct lab *lab, int listener, int founder);

/* Makes what @lab describes. @old, unless NULL, turns into it, or stays as it was on failure. */
int lab_realize(struct lab *lab, struct lab *old, int client);
/* Ends what @heir, which may be NULL, has not taken over. */
void lab_retire(struct lab *lab, const struct lab *heir);

#endif
