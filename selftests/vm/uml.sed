# SPDX-License-Identifier: GPL-2.0
#
# For arch/x86/um/os-Linux/registers.c. The host takes a process's vector registers only whole, and
# with AMX they outgrow the buffer of Linux 6.12, whose first process then dies. No guest uses AMX,
# so zeros make up the rest. The host ignores what it does not need.

/^int restore_fp_registers/,/^}/ {
	s/iov.iov_base = fp_regs;/static char whole[1 << 15];/
	s/iov.iov_len = \(.*\);/iov = (struct iovec){ __builtin_memcpy(whole, fp_regs, \1), sizeof(whole) };/
}
