# berth as the extender of the real kube-scheduler.
TEST_SUITES += test-extender
LONG_SUITES += test-extender-scenarios

.PHONY: test-extender test-extender-scenarios
test-extender: $(PROGRAMS) need-kubernetes ## Test the extender with the real kube-scheduler
	@$(AS_ROOT) $(PYTHON) tests/extender/run --bin $(BUILD)/bin $(if $(T),'$(T)')

test-extender-scenarios: $(PROGRAMS) need-kubernetes ## Run the port scenarios with pods of the default scheduler
	@$(AS_ROOT) $(PYTHON) tests/acceptance/run --bin $(BUILD)/bin --extender --patience 40 '$(or $(T),^(ports|observed)/)'
