# make             builds build/gpudig (V=1 shows the commands)
# make demo        opens the explorer on a sample, or on FILE=...
# make static      builds build/static/gpudig, one file to copy to any Linux machine
# make test        runs the tests: plain, under ASan and UBSan, and under TSan
# make check       runs them plain only; AREAS='nvidia ui' picks folders of tests/
# make coverage    gives the line coverage of parsers/ and src/
# make lint        runs clang-format, clang-tidy, shellcheck, gcc and clang with -Werror, and
#                  checks the direction of includes
# make install     and uninstall, with PREFIX and DESTDIR
# make dist, deb   pack the sources; build a Debian package
VERSION = 0.1.0
BUILD ?= build

# Where contrib/install-deps has made a conda environment, its tools and libraries are used.
# It has no static libraries, and a Debian package must not depend on it.
ENVIRONMENT = $(if $(filter static deb,$(MAKECMDGOALS)),,$(wildcard .deps/conda/complete))
ifneq ($(ENVIRONMENT),)
CONDA = $(abspath .deps/conda)
export PATH := $(CONDA)/bin:$(PATH)
CC = $(CONDA)/bin/gcc
PKG_CONFIG = $(CONDA)/bin/pkg-config
endif

CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
OBJCOPY ?= objcopy
# The newest that there is. It may be empty.
LIBCXXABI ?= $(firstword $(wildcard .deps/conda/lib/libc++abi.a) \
    $(shell ls /usr/lib/llvm-*/lib/libc++abi.a .deps/usr/lib/llvm-*/lib/libc++abi.a 2>/dev/null | \
            sed 's/.*llvm-\([0-9]*\).*/\1 &/' | sort -rn | cut -d' ' -f2) \
    $(wildcard $(CONDA_PREFIX)/lib/libc++abi.a $(shell $(CC) -print-file-name=libc++abi.a 2>/dev/null)))

IS_STATIC = $(filter -static -static-pie,$(LDFLAGS))
CORE_PACKAGES = libdw libzstd liblz4 liblzma zlib libpcre2-8 libcrypto jansson yaml-0.1 libxxhash \
                sqlite3 $(if $(IS_STATIC),,libisal)
# Usage: $(call ask_pkg_config,FLAGS,PACKAGES)  Before 4.4, make does not pass its own variables to $(shell).
ask_pkg_config = $(shell PKG_CONFIG_PATH='$(PKG_CONFIG_PATH)' \
    $(PKG_CONFIG) $(if $(IS_STATIC),--static) $(1) $(2))$(if $(filter 0,$(.SHELLSTATUS)),, \
    $(error A library is missing: contrib/install-deps installs it))
# It is asked once, and only by a target that compiles.
LIBRARY_HEADERS = $(eval LIBRARY_HEADERS := \
    $$(patsubst -I%,-isystem %,$$(call ask_pkg_config,--cflags-only-I,$(CORE_PACKAGES) ncursesw)))$(LIBRARY_HEADERS)
CORE_LIBS = $(call ask_pkg_config,--libs,$(CORE_PACKAGES)) -lbz2 -lunistring -liberty -lrt
CURSES_LIBS = $(call ask_pkg_config,--libs,ncursesw)
TEST_LIBS = $(call ask_pkg_config,--libs,cmocka) -lutil

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
           -Wmissing-prototypes -Wcast-qual -Wwrite-strings -Wundef -Wvla

# Fortifying needs the optimiser, hides calls from the sanitisers, and can be defined only once.
OPTIMISED = $(filter-out -O0,$(lastword $(filter -O%,$(CFLAGS))))
FORTIFY_CLASH = $(INSTRUMENT)$(findstring -fsanitize,$(CFLAGS))$(findstring _FORTIFY,$(CPPFLAGS) $(CFLAGS))
FORTIFY = $(if $(OPTIMISED),$(if $(FORTIFY_CLASH),,-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2))
HARDENING = $(FORTIFY) -fPIE -fstack-protector-strong -fstack-clash-protection
LINK_HARDENING = $(if $(IS_STATIC),,-pie) -Wl,-z,relro,-z,now,-z,noexecstack

LANGUAGE = -std=c11 -pthread -I. -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 $(LIBRARY_HEADERS) \
           -DGPUDIG_VERSION='"$(VERSION)"'
# The user's flags come last, so that they win. INSTRUMENT is for sanitisers and coverage.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(HARDENING) $(INSTRUMENT) $(CPPFLAGS) $(CFLAGS)
LINK = $(call brief,LD) $(CC) -pthread $(LINK_HARDENING) $(INSTRUMENT) $(CFLAGS) $(LDFLAGS)

brief = $(if $(V),,@echo '  $(1) $@';)
# For a nested make: every processor, unless the user has said how many.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
MAKEFLAGS += --no-print-directory --no-builtin-rules

objects = $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard $(1))))
CORE = $(call objects,parsers/*.c parsers/*/*.c src/*/*.c src/*/*/*.c) $(BUILD)/llvm_demangler.o
UI = $(call objects,ui/*.c ui/*/*.c ui/*/*/*.c)
HARNESS = $(call objects,tests/harness/*.c)

.SECONDARY:
.DELETE_ON_ERROR:
.PHONY: all static demo clean
all: $(BUILD)/gpudig

# What was compiled for the system's C library may not link with the environment's.
$(BUILD)/%.o: %.c $(ENVIRONMENT)
	@mkdir -p $(@D)
	$(call brief,CC) $(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/src/cli/run.o: Makefile # for the version
# Debian has no static ISA-L.
$(BUILD)/src/codec/%.o: LANGUAGE += $(if $(IS_STATIC),-DWITHOUT_ISAL)

$(BUILD)/llvm_demangler.o: contrib/llvm-demangler $(wildcard $(LIBCXXABI)) $(ENVIRONMENT)
	@mkdir -p $(@D)
	$(call brief,LD) CC='$(CC)' OBJCOPY='$(OBJCOPY)' LDFLAGS='$(LDFLAGS)' $< $@ '$(LIBCXXABI)'

$(BUILD)/libcore.a: $(CORE)
$(BUILD)/libui.a: $(UI)
$(BUILD)/libharness.a: $(HARNESS)
$(BUILD)/%.a:
	$(call brief,AR) $(RM) $@ && $(AR) rcs $@ $^

$(BUILD)/gpudig: $(BUILD)/src/main.o $(BUILD)/libui.a $(BUILD)/libcore.a
	$(LINK) $^ $(CURSES_LIBS) $(CORE_LIBS) $(LDLIBS) -o $@

# This saves 0.7 MB, but only a C library that knows DT_RELR can start such a file.
PACK_RELOCATIONS = $(shell $(CC) -include elf.h -dM -E -x c /dev/null | grep -q DT_RELR && \
    echo -Wl,-z,pack-relative-relocs)

# The linker warns of dlopen, which SQLite has for extensions, and we never reach.
static:
	@contrib/install-deps build static
	@$(MAKE) $(PARALLEL) all BUILD=$(BUILD)/static CFLAGS='-O2 -ffunction-sections -fdata-sections' \
	    LDFLAGS='-static-pie -s -Wl,--gc-sections $(PACK_RELOCATIONS)' ENVIRONMENT=

# The path goes through the environment, where spaces, quotes and dollars mean nothing.
demo: export DEMO_FILE := $(or $(value FILE),assets/libdemo.so)
demo:
	@contrib/install-deps build
	@$(MAKE) $(PARALLEL) all
	@$(BUILD)/gpudig $(if $(value FILE),,--gpu H100) -- "$$DEMO_FILE"

clean:
	$(RM) -r $(BUILD)

# ---- Tests ----

AREAS = $(notdir $(wildcard tests/*))
TESTS = $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard $(AREAS:%=tests/%/test_*.c))))

$(BUILD)/tests/ui/test_%: $(BUILD)/tests/ui/test_%.o $(BUILD)/libharness.a $(BUILD)/libui.a \
                          $(BUILD)/libcore.a
	$(LINK) $^ $(TEST_LIBS) $(CURSES_LIBS) $(CORE_LIBS) $(LDLIBS) -o $@

# These link without curses, which keeps it out of the lower layers.
$(BUILD)/tests/%: $(BUILD)/tests/%.o $(BUILD)/libharness.a $(BUILD)/libcore.a
	$(LINK) $^ $(TEST_LIBS) $(CORE_LIBS) $(LDLIBS) -o $@

.PHONY: test check check-asan check-tsan coverage
test:
	@contrib/install-deps build test
	@failed=; for suite in check check-asan check-tsan; do \
	    $(MAKE) $(PARALLEL) $$suite || failed="$$failed $$suite"; done; \
	[ -z "$$failed" ] || { echo "These failed:$$failed" >&2; exit 1; }

check: $(TESTS) $(BUILD)/gpudig
	@CC='$(CC)' tests/run $(BUILD) $(TESTS)

check-asan: SANITISE = -fsanitize=address,undefined -fno-sanitize-recover=all
check-asan: SANITISED_AREAS = $(filter-out ship,$(AREAS))
check-tsan: SANITISE = -fsanitize=thread
check-tsan: SANITISED_AREAS = $(filter engine ui,$(AREAS))
check-asan check-tsan: check-%:
	@CC='$(CC)' tests/sanitised '$(SANITISE)' $(MAKE) $(PARALLEL) check BUILD=$(BUILD)/$* \
	    INSTRUMENT='$(SANITISE)' CFLAGS='-O1 -g' AREAS='$(SANITISED_AREAS)'

COVERAGE = $(BUILD)/coverage
coverage:
	@mkdir -p $(COVERAGE)/html && find $(COVERAGE) -name '*.gcda' -delete
	@$(MAKE) $(PARALLEL) check BUILD=$(COVERAGE) CC=gcc CFLAGS='-O1 -fno-inline -g' \
	    INSTRUMENT='--coverage -fprofile-update=atomic -fprofile-abs-path'
	gcovr -j $(shell nproc) --root . --filter parsers/ --filter src/ --print-summary \
	    --txt - --html-details $(COVERAGE)/html/index.html $(COVERAGE)

# ---- Lint ----

FOLDERS = src ui parsers assets tests contrib
C_FILES := $(sort $(shell find $(FOLDERS) -name '*.c'))
H_FILES := $(sort $(shell find $(FOLDERS) -name '*.h'))
SCRIPTS = $(shell grep -rIlE '^.(!.*[/ ](ba)?sh$$| shellcheck shell=)' .ci $(FOLDERS))

LINTS = lint-floors lint-headers lint-format lint-shell lint-gcc lint-clang lint-tidy
.PHONY: lint $(LINTS) every-object
lint:
	@$(MAKE) $(PARALLEL) --keep-going --output-sync $(LINTS)

lint-floors:
	$(call brief,RUN) contrib/check-floors

# Each header stands alone; and all can be included together, so no name in them has two meanings.
PRODUCT_HEADERS = $(filter parsers/% src/% ui/%,$(H_FILES))
lint-headers:
	$(call brief,RUN) $(CC) $(LANGUAGE) -fsyntax-only $(PRODUCT_HEADERS) && \
	    $(CC) $(LANGUAGE) -fsyntax-only $(addprefix -include ,$(PRODUCT_HEADERS)) -x c /dev/null

lint-format:
	$(call brief,RUN) clang-format --dry-run --Werror $(C_FILES) $(H_FILES)

lint-shell:
	$(call brief,RUN) shellcheck $(SCRIPTS)

lint-gcc lint-clang: lint-%:
	@$(MAKE) every-object BUILD=$(BUILD)/lint/$* CC=$* CFLAGS='-O2 -Werror'

every-object: $(call objects,$(C_FILES))

lint-tidy: $(C_FILES:%.c=$(BUILD)/lint/tidy/%.ok)

$(BUILD)/lint/tidy/%.ok: %.c $(H_FILES) .clang-tidy
	@mkdir -p $(@D)
	$(call brief,TIDY) clang-tidy --quiet $< -- $(LANGUAGE) -fno-caret-diagnostics
	@touch $@

# ---- Shipping ----

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/gpudig
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
FISHDIR ?= $(DATADIR)/fish/vendor_completions.d

# One list serves install and uninstall: each line calls $(1) with a mode, a source and its place.
define for_installed_files
$(call $(1),755,$(BUILD)/gpudig,$(BINDIR)/gpudig)
$(call $(1),644,assets/gpudig.1,$(MANDIR)/man1/gpudig.1)
$(call $(1),644,assets/export.schema.json,$(DATADIR)/gpudig/export.schema.json)
$(call $(1),644,contrib/completions/gpudig.bash,$(BASHDIR)/gpudig)
$(call $(1),644,contrib/completions/_gpudig,$(ZSHDIR)/_gpudig)
$(call $(1),644,contrib/completions/gpudig.fish,$(FISHDIR)/gpudig.fish)
$(foreach page,$(wildcard assets/docs/*.md),
$(call $(1),644,$(page),$(DOCDIR)/$(notdir $(page))))
endef
put_file = install -D -m $(1) $(2) "$(DESTDIR)$(3)"
remove_file = $(RM) "$(DESTDIR)$(3)"

.PHONY: install uninstall dist deb demangler-path
install: all
	$(call for_installed_files,put_file)

uninstall:
	$(call for_installed_files,remove_file)
	@rmdir "$(DESTDIR)$(DATADIR)/gpudig" "$(DESTDIR)$(DOCDIR)" 2>/dev/null || true

RELEASE = gpudig-$(VERSION)
# The same sources give the same archive. Its files bear the date of the changelog.
RELEASE_DATE = $(shell sed -n '/^ -- /{s/.*>  //p;q}' contrib/debian/changelog)
dist:
	@mkdir -p $(BUILD)
	tar -caf $(BUILD)/$(RELEASE).tar.gz --transform 's|^|$(RELEASE)/|S' --exclude __pycache__ \
	    --sort=name --owner=0 --group=0 --numeric-owner --mode=go=rX --mtime='$(RELEASE_DATE)' \
	    Makefile $(wildcard README.md) .ci .clang-format .clang-tidy .gitignore $(FOLDERS)

DEB_BUILD_OPTIONS ?= nocheck noautodbgsym
deb: dist
	@contrib/install-deps build deb
	$(RM) -r $(BUILD)/deb && mkdir $(BUILD)/deb
	tar -xf $(BUILD)/$(RELEASE).tar.gz -C $(BUILD)/deb
	cd $(BUILD)/deb/$(RELEASE) && cp -r contrib/debian . && unset BUILD MAKEFLAGS MAKELEVEL && \
	    export LIBCXXABI="$$($(MAKE) -sC '$(CURDIR)' demangler-path)" && \
	    DEB_BUILD_OPTIONS='$(DEB_BUILD_OPTIONS)' dpkg-buildpackage --build=binary --no-sign --no-check-builddeps
	@ls $(BUILD)/deb/*.deb

# Asked of a new make, since install-deps may only just have unpacked it.
demangler-path:
	@echo '$(abspath $(LIBCXXABI))'

-include $(C_FILES:%.c=$(BUILD)/%.d)
include $(wildcard tests/*/*.mk contrib/*/*.mk)
