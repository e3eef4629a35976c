"""The entry point for `python -m w2v_core.cli`, which needs no installed package."""

import sys

from w2v_core.cli import main

sys.exit(main())
