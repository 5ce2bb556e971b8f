"""Leak-free train, validation and test splits for folders of images.

Each command is a function here, with the command's options as keyword arguments and a typed result.
The names are listed in `__init__.pyi` and load on first use, so that importing the package is instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
