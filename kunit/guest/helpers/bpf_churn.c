// SPDX-License-Identifier: GPL-2.0
/* Attach, run and drop BPF programs of changing frame sizes, so that their text is reused. */
#include <err.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/btf.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The id of a function in the kernel's type information. */
static int btf_id(const char *name)
{
	static const unsigned char fixed[NR_BTF_KINDS] = {
		[BTF_KIND_INT] = 4, [BTF_KIND_ARRAY] = 12, [BTF_KIND_VAR] = 4, [BTF_KIND_DECL_TAG] = 4,
	}, each[NR_BTF_KINDS] = {
		[BTF_KIND_STRUCT] = 12, [BTF_KIND_UNION] = 12, [BTF_KIND_ENUM] = 8,
		[BTF_KIND_FUNC_PROTO] = 8, [BTF_KIND_DATASEC] = 12, [BTF_KIND_ENUM64] = 12,
	};
	static union { struct btf_header header; char bytes[16 << 20]; } btf;
	int fd = open("/sys/kernel/btf/vmlinux", O_RDONLY), id = 1;
	const char *at, *strings;
	ssize_t len = 0, got;

	while ((got = read(fd, btf.bytes + len, sizeof(btf) - len)) > 0)
		len += got;
	at = btf.bytes + btf.header.hdr_len + btf.header.type_off;
	strings = btf.bytes + btf.header.hdr_len + btf.header.str_off;
	for (; at < strings; id++) {
		const struct btf_type *type = (const void *)at;
		int kind = BTF_INFO_KIND(type->info);

		if (kind == BTF_KIND_FUNC && !strcmp(strings + type->name_off, name))
			return id;
		at += sizeof(*type) + fixed[kind] + each[kind] * BTF_INFO_VLEN(type->info);
	}
	errx(1, "no type for %s", name);
}

static int bpf(int command, union bpf_attr attr)
{
	int fd = syscall(SYS_bpf, command, &attr, sizeof(attr));

	if (fd < 0)
		err(1, "%s command %d", __func__, command);
	return fd;
}

int main(void)
{
	int target = btf_id("__x64_sys_getpgid");

	for (int round = 1; round <= 12; round++) {
		struct bpf_insn code[] = {
			{ BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, 0, -32 * round, 0 },
			{ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_get_prandom_u32 },
			{ BPF_ALU64 | BPF_MOV | BPF_K, BPF_REG_0, 0, 0, 0 },
			{ BPF_JMP | BPF_EXIT, 0, 0, 0, 0 },
		};
		union bpf_attr load, attach;
		int link;

		memset(&load, 0, sizeof(load));
		memset(&attach, 0, sizeof(attach));
		load.prog_type = BPF_PROG_TYPE_TRACING;
		load.expected_attach_type = round % 2 ? BPF_TRACE_FENTRY : BPF_TRACE_FEXIT;
		load.attach_btf_id = target;
		load.insns = (unsigned long)code;
		load.insn_cnt = sizeof(code) / sizeof(*code);
		load.license = (unsigned long)"GPL";
		attach.raw_tracepoint.prog_fd = bpf(BPF_PROG_LOAD, load);
		link = bpf(BPF_RAW_TRACEPOINT_OPEN, attach);
		for (int i = 0; i < 50; i++)
			getpgid(0);
		close(link);
		close(attach.raw_tracepoint.prog_fd);
		usleep(100000);
	}
	return 0;
}
