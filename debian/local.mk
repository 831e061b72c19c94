# By name, since a build in place leaves its own files in this folder.
EXTRA_DIST += \
	%D%/changelog \
	%D%/control \
	%D%/copyright \
	%D%/kevy-cli.install \
	%D%/kevy.docs \
	%D%/kevy.install \
	%D%/kevy.prerm \
	%D%/libkevy-dev.examples \
	%D%/libkevy-dev.install \
	%D%/libkevy0.install \
	%D%/rules \
	%D%/source/format

# Built from the release, so that this tree keeps its own configuration. The packages land here.
deb: distdir
	cd '$(distdir)' && MAKEFLAGS= dpkg-buildpackage --build=binary --no-sign
	rm -rf '$(distdir)'

.PHONY: deb
