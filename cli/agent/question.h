/* SPDX-License-Identifier: GPL-2.0 */
/* What an agent does beside lending its ports. A question's first four bytes are its subject. */
#ifndef AGENT_QUESTION_H
#define AGENT_QUESTION_H

enum question_subject {
	QUESTION_MONITOR,
	QUESTION_TAP,
	QUESTION_SUBJECTS,
};

#endif
