import sys

from lastiterate.cli import main

sys.exit(main())
