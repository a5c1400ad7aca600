# Conflicts, the HTTP API, metrics and Alertmanager.
TEST_SUITES += test-alerts
BENCHES += bench-conflicts

.PHONY: test-alerts bench-conflicts
test-alerts: $(PROGRAMS) need-kubernetes need-alerts ## Test the HTTP API, metrics, alert rules and a real Alertmanager
	@$(AS_ROOT) $(PYTHON) tests/alerts/run --bin $(BUILD)/bin $(if $(T),'$(T)')

bench-conflicts: $(PROGRAMS) need-kubernetes ## Time a conflict from bind() to the API, the event and the alert
	@$(AS_ROOT) $(PYTHON) tests/alerts/bench --bin $(BUILD)/bin $(ARGS)
