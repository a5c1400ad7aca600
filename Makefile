# Each file in mk/ adds the targets of one area. Everything is written under build/.
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

# Use every core, unless JOBS says otherwise or there is cleaning to do first. A sub-make shares its parent's jobs.
JOBS ?= $(shell nproc)
ifeq ($(MAKELEVEL)$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(JOBS)
endif

include mk/setup.mk mk/compile.mk
include $(filter-out mk/setup.mk mk/compile.mk,$(sort $(wildcard mk/*.mk)))

.PHONY: all clean help
all: $(PROGRAMS) ## Build the programs into build/bin

clean: ## Remove build/
	rm -rf build

help: ## List the targets
	@sed -n 's/^\([a-z_.-]*\):.*## \(.*\)/\1|\2/p' Makefile mk/*.mk | sort | awk -F'|' '{printf "  %-22s %s\n", $$1, $$2}'
