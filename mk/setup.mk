# Set-up. A target that has need-NAME as a prerequisite first gets what it lacks of scripts/packages/NAME.
NEEDS := $(addprefix need-,$(notdir $(wildcard scripts/packages/*)))
PYTHON := scripts/python
AS_ROOT := scripts/as-root

.PHONY: $(NEEDS) need-kubernetes
$(NEEDS): need-%:
	@scripts/setup $*

need-kubernetes: need-test
	@scripts/setup-kubernetes kube-apiserver kube-scheduler kubectl
