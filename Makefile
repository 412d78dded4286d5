# SPDX-License-Identifier: GPL-2.0

VERSION := 0.1.0
# Raised whenever a program built with the last release's headers would break.
SONAME := libdctest.so.0
BUILD ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build

LIB_PACKAGES := libbpf libxdp libmnl libnl-route-3.0 zlib
CLI_PACKAGES := gnutls json-c libnftables libpcap liburing smartcols yaml-0.1
# Debian 12 has llhttp only as C source, in node-llhttp.
LLHTTP_SOURCE ?= /usr/share/llhttp
LLHTTP_INCLUDE ?= /usr/share/include/llhttp

# Recursive, so that pkg-config runs only after the packages have been installed.
package_cflags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIB_PACKAGES) $(CLI_PACKAGES)))
LIB_LIBS = $(shell pkg-config --libs $(LIB_PACKAGES)) -lm -pthread
CLI_LIBS = $(shell pkg-config --libs $(CLI_PACKAGES)) $(LIB_LIBS)

# Warnings are errors with the compiler and flags that the tests use. Any other finds new ones.
ifeq ($(origin CFLAGS)$(origin CLANG)$(origin CPPFLAGS),undefinedundefinedundefined)
WERROR ?= $(if $(findstring Debian 12.,$(shell $(CC) --version 2>/dev/null)),-Werror)
endif
CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra $(WERROR) -Wno-unused-parameter -Wmissing-prototypes -Wshadow
BASE_CFLAGS = -std=gnu11 -D_GNU_SOURCE -DDCTEST_VERSION='"$(VERSION)"' -Iinclude $(package_cflags) \
	-isystem $(LLHTTP_INCLUDE)
TEST_CFLAGS = -Icli -Ilib -Iselftests -isystem $(BUILD)/kselftest

CLANG ?= clang
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
# A skeleton is generated code, and as a system header it is spared warnings and lint.
SKELETON_CFLAGS = -isystem $(BUILD)/skeletons
BPF_CFLAGS = -target bpf -mcpu=v3 -std=gnu11 -O2 -g -ffreestanding -Iinclude -Ilib \
	-idirafter /usr/include/$(shell $(CC) -print-multiarch)

sources = $(sort $(shell find $(1) -name '*.c' ! -name '*.bpf.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

LIB_OBJECTS := $(call objects,$(call sources,lib))
CLI_OBJECTS := $(call objects,$(filter-out cli/main.c,$(call sources,cli))) \
	$(addprefix $(BUILD)/llhttp/,api.o http.o llhttp.o)
MODEL_OBJECTS := $(call objects,$(filter-out %_test.c,$(call sources,selftests/model)))
TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard selftests/*/*_test.c))
# Programs that suites and benchmarks call.
TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard selftests/*/*_tool.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard selftests/fuzz/*_fuzz.c))

.PHONY: all demo test test-programs lint bench module clean
.DELETE_ON_ERROR:
.SECONDARY: $(BUILD)/lib/engines/xdp.bpf.o

all: $(BUILD)/dctest $(BUILD)/libdctest.a $(BUILD)/libdctest.so $(if $(wildcard $(KDIR)),module)

$(BUILD)/lib/%.o: EXTRA_CFLAGS = -Ilib $(SKELETON_CFLAGS) -fPIC -fno-semantic-interposition
$(BUILD)/cli/%.o: EXTRA_CFLAGS = -Icli
$(BUILD)/selftests/%.o: EXTRA_CFLAGS = $(TEST_CFLAGS) -Wno-sign-compare -Wno-shadow \
	-Wno-missing-prototypes -Wno-missing-field-initializers

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(CC) $(BASE_CFLAGS) $(WARNINGS) $(EXTRA_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/llhttp/%.o: $(LLHTTP_SOURCE)/%.c
	@mkdir -p $(@D)
	@echo "  CC      $<"
	@$(CC) -I$(LLHTTP_INCLUDE) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/%.bpf.o: %.bpf.c
	@mkdir -p $(@D)
	@echo "  BPF     $<"
	@$(CLANG) $(BPF_CFLAGS) $(filter-out -Wmissing-prototypes,$(WARNINGS)) -MMD -MP -c -o $@ $<

# Linking leaves out the DWARF, which would otherwise be embedded in the library.
$(BUILD)/skeletons/%.skel.h: $(BUILD)/lib/engines/%.bpf.o
	@mkdir -p $(@D)
	@echo "  SKEL    $@"
	@$(BPFTOOL) gen object $(@:.h=.o) $<
	@{ echo '/* NOLINTBEGIN */' && $(BPFTOOL) gen skeleton $(@:.h=.o) name $*_bpf && \
		echo '/* NOLINTEND */'; } >$@

$(BUILD)/lib/engines/xdp_hook.o: $(BUILD)/skeletons/xdp.skel.h

define link
	@echo "  LD      $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o %.a,$^) $(1)
endef

$(BUILD)/libdctest.a: $(LIB_OBJECTS)
	@echo "  AR      $@"
	@rm -f $@
	@$(AR) rcs $@ $^

SHARED_LDFLAGS := -shared -Wl,-soname,$(SONAME),--version-script=lib/libdctest.map
$(BUILD)/$(SONAME): $(LIB_OBJECTS) lib/libdctest.map
	$(call link,$(SHARED_LDFLAGS) $(LIB_LIBS))

$(BUILD)/libdctest.so: $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@

$(BUILD)/dctest: $(BUILD)/cli/main.o $(CLI_OBJECTS) $(BUILD)/libdctest.a
	$(call link,$(CLI_LIBS))

# The same CLI with the model switch in place of the real engines.
$(BUILD)/dctest-model: $(BUILD)/cli/main.o $(CLI_OBJECTS) $(MODEL_OBJECTS) $(BUILD)/libdctest.a
	$(call link,$(CLI_LIBS))

$(TESTS) $(TOOLS): %: %.o $(CLI_OBJECTS) $(BUILD)/libdctest.a
	$(call link,$(CLI_LIBS))

$(TESTS:=.o): | $(BUILD)/kselftest

FUZZ_CFLAGS := -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

$(BUILD)/fuzz/%.o: %.c
	@mkdir -p $(@D)
	@echo "  FUZZ    $<"
	@$(CLANG) $(BASE_CFLAGS) -Icli -Ilib -Iselftests $(CPPFLAGS) $(FUZZ_CFLAGS) -MMD -MP -c -o $@ $<

# Only a target and the sources whose headers it includes are instrumented, to keep the build short.
fuzzed = $(sort $(1) $(wildcard $(shell sed -n -e 's,^ \* covers: ,,p' \
	-e 's,^.include "\(.*\)\.h".*,cli/\1.c cli/\1_*.c,p' $(1))))
fuzzer_objects = $(patsubst %.c,$(BUILD)/fuzz/%.o,$(1)) \
	$(filter-out $(call objects,$(1)),$(CLI_OBJECTS))

.SECONDEXPANSION:
$(FUZZERS): $(BUILD)/%: $$(call fuzzer_objects,$$(call fuzzed,$$*.c)) $(BUILD)/libdctest.a
	@mkdir -p $(@D)
	@echo "  LD      $@"
	@$(CLANG) $(FUZZ_CFLAGS) $(LDFLAGS) -o $@ $^ $(CLI_LIBS)

test-programs: $(FUZZERS)

$(BUILD)/kselftest:
	selftests/vm/kselftest $@

# Kbuild writes beside the sources, so it is given links to them.
module:
	@mkdir -p $(BUILD)/kmod
	@ln -sf $(abspath $(wildcard kmod/*)) $(BUILD)/kmod/
	$(MAKE) -C $(KDIR) M=$(abspath $(BUILD)/kmod) DCTEST_INCLUDE=$(abspath include) modules

test-programs: all $(TESTS) $(TOOLS) $(if $(MODEL_OBJECTS),$(BUILD)/dctest-model) | $(BUILD)/kselftest

JOBS = $(if $(findstring -j,$(MAKEFLAGS)),,-j$(shell nproc)) --no-print-directory
export BUILD

demo:
	@selftests/packages build
	@$(MAKE) $(JOBS) $(BUILD)/dctest
	$(BUILD)/dctest throughput --mesh full

test:
	@selftests/packages build test
	@$(MAKE) $(JOBS) test-programs
	@selftests/run

SANITIZER_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,float-cast-overflow \
	-fno-sanitize-recover=all

.PHONY: test-debug
test-debug:
	@selftests/packages build test
	@$(MAKE) $(JOBS) test-programs FUZZERS=
	@$(MAKE) $(JOBS) test-programs FUZZERS= KDIR= BUILD=$(BUILD)/asan CFLAGS='$(SANITIZER_CFLAGS)'
	@selftests/run-debug

bench:
	@selftests/packages build test bench
	@$(MAKE) $(JOBS) test-programs
	@selftests/bench/run

lint:
	@selftests/packages build test lint
	@$(MAKE) $(JOBS) all $(BUILD)/kselftest
	@LINT_CFLAGS='$(subst ',,$(BASE_CFLAGS)) $(TEST_CFLAGS) $(SKELETON_CFLAGS)' \
		LINT_BPF_CFLAGS='$(BPF_CFLAGS)' selftests/lint $(FILES)

include .packaging/install.mk

clean:
	rm -rf $(BUILD)

-include $(shell find $(addprefix $(BUILD)/,lib cli selftests fuzz) -name '*.d' 2>/dev/null)
