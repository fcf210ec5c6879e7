"""One check of a model in each file, and the registry of them."""

import pkgutil

import lazy_loader

# A module loads on first use, so that a line in the registry needs no import.
__getattr__, __dir__, _ = lazy_loader.attach(
    __name__, {module.name for module in pkgutil.iter_modules(__path__)}
)
