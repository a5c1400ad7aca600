# Placement beside the real kube-scheduler: the same verdicts, for a fraction of the CPU.
TEST_SUITES += test-differential
LONG_SUITES += test-differential-long
DIFFERENTIAL = $(PYTHON) tests/differential/run --bin $(BUILD)/bin $(if $(SEED),--seed $(SEED))

.PHONY: test-differential test-differential-long
test-differential: $(BUILD)/bin/berth-scheduler need-kubernetes ## Compare verdicts with kube-scheduler; SEED=n CLUSTERS=n
	@$(DIFFERENTIAL) $(if $(CLUSTERS),--clusters $(CLUSTERS))

test-differential-long: $(BUILD)/bin/berth-scheduler need-kubernetes ## The same, for 2,000 pods
	@$(DIFFERENTIAL) --clusters 40
