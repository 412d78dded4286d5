# SPDX-License-Identifier: GPL-2.0
# The Makefile's install, uninstall and deb.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
# DKMS looks here, whatever the prefix.
DKMS_SOURCE = /usr/src/dctest-$(VERSION)
# What dkms exits with for a kernel that dkms.conf excludes.
DKMS_KERNEL_EXCLUDED := 77

# Root's tools may be off the PATH, as after a plain "su".
as_root = PATH="$$PATH:/usr/sbin:/sbin"
on_system = $(if $(DESTDIR),,$(filter 0,$(shell id -u)))
DKMS ?= $(if $(DESTDIR)$(and $(on_system),$(shell $(as_root); command -v dkms)),yes,no)

bin = '$(DESTDIR)$(PREFIX)/bin'
lib = '$(DESTDIR)$(LIBDIR)'
headers = '$(DESTDIR)$(INCLUDEDIR)'
man = '$(DESTDIR)$(PREFIX)/share/man/man1'
doc = '$(DESTDIR)$(PREFIX)/share/doc/dctest'
completion = '$(DESTDIR)$(PREFIX)/share/bash-completion/completions/dctest'
module_source = '$(DESTDIR)$(DKMS_SOURCE)'

# $(call fill_in,VARIABLE...): a filter that replaces each @VARIABLE@ with its value.
fill_in = sed $(foreach name,$(1),-e 's|@$(name)@|$(subst ','\'',$(subst &,\&,$($(name))))|')
put = install -D -m 644

.PHONY: installed-files install install-files uninstall uninstall-module deb

$(BUILD)/man/dctest.1: $(BUILD)/dctest
	@echo "  MAN     $(@D)"
	@rm -rf $(@D)
	@mkdir -p $(@D)
	@$< help --man $(@D)

installed-files: $(BUILD)/dctest $(BUILD)/libdctest.so $(BUILD)/man/dctest.1
all: installed-files

install-files: installed-files
	install -D -t $(bin) $(BUILD)/dctest
	$(put) $(BUILD)/$(SONAME) $(lib)/libdctest.so.$(VERSION)
	ln -sf libdctest.so.$(VERSION) $(lib)/$(SONAME)
	ln -sf $(SONAME) $(lib)/libdctest.so
	$(call fill_in,PREFIX LIBDIR INCLUDEDIR VERSION) .packaging/libdctest.pc.in | \
		$(put) /dev/stdin $(lib)/pkgconfig/libdctest.pc
	$(put) -t $(headers)/dctest include/dctest/*.h
	$(put) -t $(headers)/linux include/uapi/dctest.h
	$(put) -t $(man) $(BUILD)/man/*.1
	$(put) cli/options/completion.bash $(completion)
	$(put) -t $(doc) README.md
	$(put) -t $(doc)/Documentation Documentation/*.md
	cp -RT examples $(doc)/examples
	chmod -R u=rwX,go=rX $(doc)
	$(if $(on_system),$(as_root) ldconfig)

uninstall-module:
ifeq ($(DKMS),yes)
ifeq ($(DESTDIR),)
	$(as_root); [ -z "$$(dkms status dctest/$(VERSION))" ] || dkms remove dctest/$(VERSION) --all
endif
	rm -rf $(module_source)
endif

# The old module goes only once all else has been built and installed.
install: install-files
ifeq ($(DKMS),yes)
	@$(MAKE) --no-print-directory uninstall-module
	$(put) -t $(module_source)/kmod kmod/Kbuild kmod/*.[ch]
	$(put) -t $(module_source)/include/uapi include/uapi/*.h
	$(put) -t $(module_source)/include/datapath include/datapath/*.h
	$(call fill_in,VERSION) .packaging/dkms.conf.in | $(put) /dev/stdin $(module_source)/dkms.conf
ifeq ($(DESTDIR),)
	$(as_root) dkms add dctest/$(VERSION)
	@$(as_root); for headers in /lib/modules/*/build; do \
		[ -e "$$headers" ] || continue; \
		dkms install dctest/$(VERSION) -k "$$(basename "$${headers%/build}")" || \
			[ $$? = $(DKMS_KERNEL_EXCLUDED) ] || exit; \
	done
	@[ -e $(KDIR) ] || echo "The running kernel has no headers, and so no module yet."
endif
else
	@echo "The module is not installed: that takes root and dkms. XDP or packet sockets will serve."
endif

uninstall: uninstall-module
	rm -f $(bin)/dctest $(man)/dctest.1 $(man)/dctest-*.1 $(completion)
	rm -f $(addprefix $(lib)/libdctest.so,.$(VERSION) $(suffix $(SONAME))) $(lib)/libdctest.so
	rm -f $(lib)/pkgconfig/libdctest.pc $(headers)/linux/dctest.h
	rm -rf $(headers)/dctest $(doc)
	$(if $(on_system),$(as_root) ldconfig)

# Debian requires the field. Whoever hands the packages out fills it in.
MAINTAINER ?= dctest <dctest@maintainer.invalid>
DATE = $(shell date -uR $(if $(SOURCE_DATE_EPOCH),-d @$(SOURCE_DATE_EPOCH)))
deb_source = $(BUILD)/deb/dctest-$(VERSION)

# Debian's tools want debian/ at the top and write beside it, so they get a copy of the tree.
deb:
	@selftests/packages build deb
	@rm -rf $(BUILD)/deb
	@mkdir -p $(deb_source)
	@cp -a Makefile README.md .packaging Documentation cli examples include kmod lib $(deb_source)
	@cp -R .packaging/debian $(deb_source)
	@$(call fill_in,VERSION MAINTAINER DATE) -i $(deb_source)/debian/control $(deb_source)/debian/changelog
	cd $(deb_source) && env -u BUILD -u MAKEFLAGS -u MAKELEVEL \
		dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	@ls $(BUILD)/deb/*.deb
