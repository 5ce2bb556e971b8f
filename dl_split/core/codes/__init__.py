"""Every finding's code, with its default severity and its meaning."""

from dl_split.core.codes import coverage, exporting, splitting

CODES = splitting.CODES | exporting.CODES | coverage.CODES
