"""Learn your sounds from labelled recordings and find them in new audio."""

from importlib import import_module

__version__ = "0.1.0"

# Each name is imported on first use, so that `earmark --help` loads no numerical library.
_HOMES = {
    "EarmarkError": "errors",
    "Event": "labels",
    "Events": "labels",
    "extract": "features",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'earmark' has no attribute {name!r}")
    return getattr(import_module(f"earmark.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
