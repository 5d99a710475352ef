"""Property-based verification of SGD's last-iterate theory.

The public names are listed in `__init__.pyi` and imported on first use, so that neither the
command line nor pytest pays for what it does not run.
"""

import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
