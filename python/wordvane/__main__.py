"""`python -m wordvane`."""

import sys

from wordvane.cli import main

sys.exit(main())
