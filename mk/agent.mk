# The agent's tests on real kernels, and its benchmarks.
BPF_TESTS := $(BUILD)/tests/bpf/bpf-tests
BPF_TEST_OBJECTS := $(call objects,$(sort $(wildcard tests/bpf/*.c)))
TEST_SUITES += test-bpf

$(BPF_TEST_OBJECTS): | need-unit
$(BPF_TESTS): $(BPF_TEST_OBJECTS) $(AGENT_LIBS)
	@mkdir -p $(@D)
	$(Q)$(call link,$(AGENT_PACKAGES) cmocka)

.PHONY: test-bpf test-kernels
test-bpf: $(BPF_TESTS) $(BUILD)/bin/berth-agent need-bpf ## Run the BPF tests on this kernel; T=word selects, SEED=n replays
	@$(AS_ROOT) env SEED=$(or $(SEED),1) $(BPF_TESTS) $(abspath $(BUILD)/bin/berth-agent) $(T)

test-kernels: $(BPF_TESTS) $(BUILD)/bin/berth-agent need-kernels ## Run the same BPF tests on Debian's kernel under QEMU
	@tests/kernels/run $(BPF_TESTS) $(BUILD)/bin/berth-agent $(T)
