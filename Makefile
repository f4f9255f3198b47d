# `make` builds build/gpudig. The README names the other targets.
VERSION = 0.1.0
BUILD ?= build

CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
           -Wmissing-prototypes -Wcast-qual -Wwrite-strings -Wundef -Wvla
# The user's flags come last, so that they win.
COMPILE = $(CC) -std=c11 -pthread -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 \
          -DGPUDIG_VERSION='"$(VERSION)"' $(WARNINGS) $(INSTRUMENT) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(INSTRUMENT) $(CFLAGS) $(LDFLAGS)

CORE_LIBS = -lzstd -llz4 -lz -lcrypto -lunistring -lmpack -liberty
CURSES_LIBS = $(shell $(PKG_CONFIG) --libs ncursesw)

objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard $(1))))
CORE = $(call objects,parsers/*.c parsers/*/*.c src/*/*.c)
UI = $(call objects,ui/*.c ui/*/*.c)
SUPPORT = $(call objects,tests/support/*.c)

.PHONY: all clean check
all: $(BUILD)/gpudig

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/libcore.a: $(CORE)
$(BUILD)/libui.a: $(UI)
$(BUILD)/libsupport.a: $(SUPPORT)
$(BUILD)/%.a:
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/gpudig: $(BUILD)/src/main.o $(BUILD)/libui.a $(BUILD)/libcore.a
	$(LINK) $^ $(CURSES_LIBS) $(CORE_LIBS) $(LDLIBS) -o $@

# ---- Tests ----

TESTS = $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/*/test_*.c)))

$(BUILD)/tests/ui/test_%: $(BUILD)/tests/ui/test_%.o $(BUILD)/libsupport.a $(BUILD)/libui.a \
                          $(BUILD)/libcore.a
	$(LINK) $^ -lcmocka $(CURSES_LIBS) $(CORE_LIBS) $(LDLIBS) -o $@

# These link without curses, which keeps it out of the lower layers.
$(BUILD)/tests/%: $(BUILD)/tests/%.o $(BUILD)/libsupport.a $(BUILD)/libcore.a
	$(LINK) $^ -lcmocka $(CORE_LIBS) $(LDLIBS) -o $@

.SECONDARY:

check: $(TESTS) $(BUILD)/gpudig
	@status=0; for test in $(TESTS); do GPUDIG=$(BUILD)/gpudig $$test || status=1; done; exit $$status

clean:
	$(RM) -r $(BUILD)

-include $(wildcard $(BUILD)/*/*.d $(BUILD)/*/*/*.d)
include $(wildcard tests/*/*.mk)
