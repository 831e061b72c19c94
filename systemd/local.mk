# systemd looks in these folders when the prefix is /usr or /usr/local.
unitdir = $(prefix)/lib/systemd/system
sysusersdir = $(prefix)/lib/sysusers.d
tmpfilesdir = $(prefix)/lib/tmpfiles.d
pkgsysconfdir = $(sysconfdir)/kevy

dist_unit_DATA = %D%/kevy.socket %D%/kevy-doctor.timer
EXTRA_DIST += %D%/kevy.service.in %D%/kevy-doctor.service.in %D%/sysusers.conf %D%/tmpfiles.conf.in

EXAMPLE_CONFIG = $(srcdir)/docs/examples/kevy.toml
INSTALLED_CONFIG = $(DESTDIR)$(pkgsysconfdir)/kevy.toml
INSTALLED_SERVICE = $(DESTDIR)$(unitdir)/kevy.service
INSTALLED_DOCTOR = $(DESTDIR)$(unitdir)/kevy-doctor.service
INSTALLED_SYSUSERS = $(DESTDIR)$(sysusersdir)/kevy.conf
INSTALLED_TMPFILES = $(DESTDIR)$(tmpfilesdir)/kevy.conf

# Paths are filled in while installing, since "make install prefix=..." may change them.
FILL_IN_PATHS = $(SED) -i -e 's|[@]bindir@|$(bindir)|' -e 's|[@]pkgsysconfdir@|$(pkgsysconfdir)|'

install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(unitdir)' '$(DESTDIR)$(sysusersdir)' '$(DESTDIR)$(tmpfilesdir)' \
		'$(DESTDIR)$(pkgsysconfdir)'
	$(INSTALL_DATA) $(srcdir)/%D%/kevy.service.in '$(INSTALLED_SERVICE)'
	$(INSTALL_DATA) $(srcdir)/%D%/kevy-doctor.service.in '$(INSTALLED_DOCTOR)'
	$(INSTALL_DATA) $(srcdir)/%D%/sysusers.conf '$(INSTALLED_SYSUSERS)'
	$(INSTALL_DATA) $(srcdir)/%D%/tmpfiles.conf.in '$(INSTALLED_TMPFILES)'
	$(FILL_IN_PATHS) '$(INSTALLED_SERVICE)' '$(INSTALLED_DOCTOR)' '$(INSTALLED_TMPFILES)'
	test -e '$(INSTALLED_CONFIG)' || $(INSTALL_DATA) $(EXAMPLE_CONFIG) '$(INSTALLED_CONFIG)'

# A kevy.toml that was edited stays.
uninstall-local:
	rm -f '$(INSTALLED_SERVICE)' '$(INSTALLED_DOCTOR)' '$(INSTALLED_SYSUSERS)' \
		'$(INSTALLED_TMPFILES)'
	if cmp -s $(EXAMPLE_CONFIG) '$(INSTALLED_CONFIG)'; then rm '$(INSTALLED_CONFIG)'; fi
	rmdir '$(DESTDIR)$(pkgsysconfdir)' 2>/dev/null || true
