# berthctl, the web page and the extender.

# The assembler reads the page's files, so the compiler's list of dependencies lacks them.
$(call objects,scheduler/http/page.c): $(wildcard scheduler/http/page/*)
