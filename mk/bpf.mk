# The kernel programs: one object for each bpf/*.bpf.c, linked into one skeleton that only agent/kernel/programs.c sees.
CLANG ?= clang
BPFTOOL ?= $(firstword $(wildcard /usr/lib/linux-tools/*/bpftool /usr/sbin/bpftool) bpftool)
BPF_OBJECTS := $(patsubst bpf/%.c,build/bpf/%.o,$(wildcard bpf/*.bpf.c))
SKELETON := build/gen/berth.skel.h

# The BPF target has no include path of its own for <asm/types.h>.
BPF_FLAGS = -target bpf -mcpu=v3 -std=gnu11 -I. -idirafter /usr/include/$(shell uname -m)-linux-gnu \
	$(filter-out -Wmissing-prototypes,$(WARNINGS))

build/bpf/%.o: bpf/%.c | need-build
	@mkdir -p $(@D)
	$(Q)$(CLANG) $(BPF_FLAGS) -O2 -g -fdebug-prefix-map=$(CURDIR)=. -MMD -MP -c -o $@ $<

build/bpf/berth.o: $(BPF_OBJECTS)
	$(Q)$(BPFTOOL) gen object $@ $^

$(SKELETON): build/bpf/berth.o
	@mkdir -p $(@D)
	$(Q){ echo '// NOLINTBEGIN' && $(BPFTOOL) gen skeleton $< name berth_bpf && echo '// NOLINTEND'; } >$@

$(BUILD)/obj/agent/kernel/programs.o: $(SKELETON)

-include $(BPF_OBJECTS:.o=.d)
