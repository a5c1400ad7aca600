# Conflicts, the HTTP API, metrics and Alertmanager.
TEST_SUITES += test-alerts
LONG_SUITES += test-alerts-long
BENCHES += bench-conflicts

.PHONY: test-alerts test-alerts-long bench-conflicts
test-alerts: $(PROGRAMS) need-kubernetes need-alerts ## Test the HTTP API, metrics, alert rules and a real Alertmanager
	@$(AS_ROOT) $(PYTHON) tests/alerts/run --bin $(BUILD)/bin $(if $(T),'$(T)')

test-alerts-long: $(PROGRAMS) need-kubernetes ## Test the repeating of alerts and the HTTP idle time-out
	@$(AS_ROOT) $(PYTHON) tests/alerts/run --bin $(BUILD)/bin --long

bench-conflicts: $(PROGRAMS) need-kubernetes ## Time a conflict from bind() to the API, the event and the alert
	@$(AS_ROOT) $(PYTHON) tests/alerts/bench --bin $(BUILD)/bin $(ARGS)
