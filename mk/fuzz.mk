# libFuzzer targets: tests/fuzz/NAME_fuzz.c, seeded from tests/fuzz/seeds/NAME/, with tests/fuzz/NAME.dict if there is one.
FUZZ_SECONDS ?= 600
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzz.c,%,$(sort $(wildcard tests/fuzz/*$(T)*_fuzz.c) $(wildcard tests/fuzz/$(T)_fuzz.c)))
LONG_SUITES += fuzz

.PHONY: fuzz fuzz-programs
fuzz: need-fuzz ## Fuzz each parser for FUZZ_SECONDS (600) under ASan and UBSan; T=word selects
	@test -n '$(FUZZ_NAMES)' || { echo "no fuzz target matches T=$(T)"; exit 1; }
	@$(MAKE) CC=clang SAN=fuzzer-no-link,address,undefined BUILD=build/fuzz fuzz-programs
	@tests/fuzz/run build/fuzz $(FUZZ_SECONDS) $(FUZZ_NAMES)

fuzz-programs: $(FUZZ_NAMES:%=$(BUILD)/fuzzers/%)
	@:

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%_fuzz.o $(LIB_AGENT) $(SCHEDULER_LIBS)
	@mkdir -p $(@D)
	$(Q)$(call link,$(PACKAGES)) -fsanitize=fuzzer
