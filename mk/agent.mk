# The agent's tests on real kernels, and its benchmarks.
BPF_TESTS := $(BUILD)/tests/bpf/bpf-tests
BPF_TEST_OBJECTS := $(call objects,$(sort $(wildcard tests/bpf/*.c)))
AGENT_LOAD := $(BUILD)/tests/bench/agent/load
TEST_SUITES += test-bpf
LONG_SUITES += test-kernels
BENCHES += bench-agent

$(BPF_TEST_OBJECTS): | need-unit
$(BPF_TESTS): $(BPF_TEST_OBJECTS) $(AGENT_LIBS)
	@mkdir -p $(@D)
	$(Q)$(call link,$(AGENT_PACKAGES) cmocka)

.PHONY: test-bpf test-kernels bench-agent
test-bpf: $(BPF_TESTS) $(BUILD)/bin/berth-agent need-bpf ## Run the BPF tests on this kernel; T=word selects, SEED=n replays
	@$(AS_ROOT) env SEED=$(or $(SEED),1) $(BPF_TESTS) $(abspath $(BUILD)/bin/berth-agent) $(T)

test-kernels: $(BPF_TESTS) $(BUILD)/bin/berth-agent need-kernels ## Run the same BPF tests on Debian's kernel under QEMU
	@tests/kernels/run $(BPF_TESTS) $(BUILD)/bin/berth-agent $(T)

$(AGENT_LOAD): $(BUILD)/obj/tests/bench/agent/load.o
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^

bench-agent: $(BUILD)/bin/berth-agent $(BUILD)/bin/berth-scheduler $(AGENT_LOAD) need-bench-agent ## Measure the agent beside node-exporter; ARGS=--help
	@mkdir -p build/bench
	@$(AS_ROOT) unshare --net $(PYTHON) tests/bench/agent/run --bin $(BUILD)/bin --load $(AGENT_LOAD) $(ARGS)
