# Placement beside the real kube-scheduler: the same verdicts, for a fraction of the CPU.
TEST_SUITES += test-differential
LONG_SUITES += test-differential-long
BENCHES += bench-core
DIFFERENTIAL = $(PYTHON) tests/differential/run --bin $(BUILD)/bin $(if $(SEED),--seed $(SEED))

.PHONY: test-differential test-differential-long bench-core
test-differential: $(BUILD)/bin/berth-scheduler need-kubernetes ## Compare verdicts with kube-scheduler; SEED=n CLUSTERS=n
	@$(DIFFERENTIAL) $(if $(CLUSTERS),--clusters $(CLUSTERS))

test-differential-long: $(BUILD)/bin/berth-scheduler need-kubernetes ## The same, for 2,000 pods
	@$(DIFFERENTIAL) --clusters 40

$(BUILD)/tests/bench-core: $(call objects,$(wildcard tests/bench/core/*.c)) $(CORE_LIBS)
	@mkdir -p $(@D)
	$(Q)$(call link,glib-2.0 libcjson) $(ALLOCATOR)

bench-core: $(BUILD)/tests/bench-core need-kubernetes ## Measure the core alone; ARGS="--nodes 500 --pods 1000" is quick
	@$(PYTHON) tests/bench/core/run --program $< $(ARGS)
