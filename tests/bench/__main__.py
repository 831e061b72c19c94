"""What `make bench` runs: the suite that is named first, or else every family of commands."""

import sys

from bench import breadth, versus
from bench.suites import SUITES

sys.exit(versus.main() if SUITES.keys() & sys.argv[1:2] else breadth.main())
