# The umbrella targets. Other files append to TEST_SUITES, LONG_SUITES and BENCHES, which are read only in recipes.
TEST_SUITES += test-unit test-sanitized test-acceptance
# The quick and the telling come first.
in_order = $(filter test-unit,$(1)) $(filter-out test-unit,$(1))

.PHONY: test test-long bench chart test-sanitized test-acceptance
test: all ## Run the unit tests, the BPF tests and the suites on a real API server
	@MAKE='$(MAKE)' scripts/run-suites $(call in_order,$(TEST_SUITES))

test-long: all ## Run the suites that take many minutes
	@MAKE='$(MAKE)' scripts/run-suites $(LONG_SUITES)

bench: all ## Run every benchmark beside its peer
	@MAKE='$(MAKE)' scripts/run-suites $(BENCHES)

chart: need-test ## Redraw docs/images/performance.svg from the last make bench
	@$(PYTHON) tests/bench/chart >build/performance.svg
	@install -m 644 build/performance.svg docs/images

test-sanitized: ## Run the unit tests under ASan and UBSan
	@$(MAKE) SAN=address,undefined test-unit

test-acceptance: $(PROGRAMS) need-kubernetes ## Run the scenarios on a real API server; T=word selects, CRD=file replaces berth's
	@$(AS_ROOT) $(PYTHON) tests/acceptance/run --bin $(BUILD)/bin $(if $(CRD),--crd '$(CRD)') $(if $(T),'$(T)')

TEST_SUITES += demo test-tooling
LONG_SUITES += test-cluster

.PHONY: test-tooling test-cluster test-kubelets test-install
test-tooling: need-test need-build ## Test the set-up and lint scripts
	@$(PYTHON) tests/tooling/run

test-cluster: all ## Run test-kubelets and test-install
	@MAKE='$(MAKE)' scripts/run-suites test-kubelets test-install

test-kubelets: image need-kubernetes need-cluster need-deploy ## Run the image and manifests on real kubelets
	@scripts/setup-kubernetes kube-controller-manager kube-proxy kubelet
	@$(AS_ROOT) $(PYTHON) tests/cluster/run --bin $(BUILD)/bin --image '$(IMAGE)' $(if $(T),'$(T)')

test-install: need-test need-dist ## Try make install and make dist outside the checkout
	@$(PYTHON) tests/install/run $(if $(T),'$(T)')

TEST_SUITES += test-examples

.PHONY: test-examples
test-examples: $(PROGRAMS) need-test ## Run the examples, and check the links in the docs
	@$(PYTHON) tests/examples/run --bin $(BUILD)/bin
