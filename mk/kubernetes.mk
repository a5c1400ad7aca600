# The scheduler against a real API server: faults and benchmarks.
TEST_SUITES += test-faults
LONG_SUITES += test-faults-slow
API_BENCHES := bench-basic bench-ports bench-spread bench-reservations
BENCHES += $(API_BENCHES)

.PHONY: test-faults test-faults-slow $(API_BENCHES)
test-faults: $(BUILD)/bin/berth-scheduler need-kubernetes ## Test the Kubernetes client and leader election under faults
	@$(PYTHON) tests/faults/run --bin $(BUILD)/bin '^quick/.*$(T)'

test-faults-slow: $(BUILD)/bin/berth-scheduler need-kubernetes ## Test the faults that wait out real time-outs
	@$(PYTHON) tests/faults/run --bin $(BUILD)/bin '^slow/.*$(T)'

bench-basic: ## Schedule a backlog beside kube-scheduler; NODES= and PODS= set its size
bench-ports: ## The same, with host ports
bench-spread: ## The same, with topology spread
bench-reservations: ## Place reservations with ports and their owners, beside ready-made writes
$(API_BENCHES): bench-%: $(BUILD)/bin/berth-scheduler need-kubernetes
	@$(PYTHON) tests/acceptance/bench --bin $(BUILD)/bin --workload $* $(NODES:%=--nodes %) $(PODS:%=--pods %)
