# The wire between agents and schedulers: its end-to-end tests and its benchmark.
TEST_SUITES += test-wire
BENCHES += bench-wire

SIMULATED_AGENTS := $(BUILD)/tests/wire/simulated_agents

$(SIMULATED_AGENTS): $(call objects,tests/wire/simulated_agents.c $(call sources,agent/uplink)) $(LIB_COMMON)
	@mkdir -p $(@D)
	$(Q)$(call link,$(AGENT_PACKAGES))

.PHONY: test-wire bench-wire
test-wire: $(BUILD)/bin/berth-scheduler $(SIMULATED_AGENTS) need-test need-wire ## Test the wire under faults; T=word selects by name
	@$(PYTHON) tests/wire/run --bin $(BUILD)/bin $(if $(T),'$(T)')

bench-wire: $(BUILD)/bin/berth-scheduler $(SIMULATED_AGENTS) need-test ## Measure the scheduler under 5,000 simulated agents; ARGS=--help
	@mkdir -p build/bench
	@$(AS_ROOT) unshare --net $(PYTHON) tests/wire/bench --bin $(BUILD)/bin $(ARGS)
