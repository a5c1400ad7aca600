# berthctl and the web page.

# The assembler reads the page's files, so the compiler's list of dependencies lacks them.
$(call objects,scheduler/http/page.c): $(wildcard scheduler/http/page/*)

TEST_SUITES += test-berthctl test-page

.PHONY: test-berthctl test-page screenshot
test-berthctl: $(PROGRAMS) need-kubernetes ## Test berthctl against the scheduler and agents
	@$(AS_ROOT) $(PYTHON) tests/console/berthctl --bin $(BUILD)/bin $(if $(T),'$(T)')

test-page: $(PROGRAMS) need-test need-browser ## Test the web page in Chromium
	@$(AS_ROOT) $(PYTHON) tests/console/page --bin $(BUILD)/bin $(if $(T),'$(T)')

screenshot: $(PROGRAMS) need-test need-browser ## Retake docs/images/page.png
	@$(AS_ROOT) $(PYTHON) tests/console/screenshot --bin $(BUILD)/bin $(BUILD)/page.png
	@install -D -m 644 $(BUILD)/page.png docs/images/page.png
