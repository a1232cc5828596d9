"""filmmap for QGIS: a Processing provider that runs the engine in an environment of its own.

SPDX-License-Identifier: GPL-2.0-or-later
"""

from typing import Any


def classFactory(iface: Any) -> Any:
    from .provider import Plugin

    return Plugin(iface)
