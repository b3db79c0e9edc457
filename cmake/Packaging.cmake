# The Debian package and the tarball.
