#!/usr/bin/env python
"""The `vibes` command, under the name that Django users expect."""

import sys

from vibes_site.main import main

if __name__ == "__main__":
    sys.exit(main())
