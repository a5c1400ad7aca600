TEST_SUITES += test-plan

.PHONY: test-plan
test-plan: $(BUILD)/bin/berthctl $(BUILD)/bin/berth-scheduler need-kubernetes ## Test berthctl plan; T=word selects by name
	@$(PYTHON) tests/plan/run --bin $(BUILD)/bin $(if $(T),'$(T)')
