# Each file in mk/ adds the targets of one area. Everything is written under build/.
.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
MAKEFLAGS += --no-builtin-rules --no-print-directory

include mk/compile.mk
include $(filter-out mk/compile.mk,$(sort $(wildcard mk/*.mk)))

.PHONY: all clean help
all: $(PROGRAMS) ## Build the programs into build/bin

clean: ## Remove build/
	rm -rf build

help: ## List the targets
	@sed -n 's/^\([a-z_.-]*\):.*## \(.*\)/\1|\2/p' Makefile mk/*.mk | sort | awk -F'|' '{printf "  %-22s %s\n", $$1, $$2}'
