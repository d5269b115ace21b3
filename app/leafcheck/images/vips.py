"""libvips, for the two things that Pillow can't do. Few photos need it, so it loads late."""

import logging
from functools import cache
from typing import Any


@cache
def vips() -> Any:
    logging.getLogger("pyvips").setLevel(logging.CRITICAL)  # it would quote uploads
    import pyvips

    pyvips.cache_set_max(0)  # it would keep them
    pyvips.concurrency_set(1)
    return pyvips
