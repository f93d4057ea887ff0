import sys

from vibes_site.main import main

sys.exit(main())
