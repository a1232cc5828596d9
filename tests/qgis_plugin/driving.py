"""A real QGIS with a home and a profile of its own."""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

HERE = Path(__file__).parent
PLUGIN = HERE.parents[1] / "qgis_plugin"


class Qgis:
    def __init__(self, prefix, home, profile="profile", locale="en_US"):
        self.prefix, self.home, self.config = prefix, home, home / profile
        self.profile = self.config / "profiles" / "default"
        settings = self.profile / "QGIS" / "QGIS3.ini"
        if not settings.exists():
            settings.parent.mkdir(parents=True)
            offline = (HERE / "offline.ini").read_text()
            settings.write_text(f"{offline}[locale]\noverrideFlag=true\nuserLocale={locale}\n")
        (home / "run").mkdir(exist_ok=True, mode=0o700)

    def environment(self, **more):
        """As QGIS's own launchers leave it: full of what would break another Python."""
        inherited = {name: value for name, value in os.environ.items() if name != "FILMMAP_PYTHON"}
        share = self.prefix / "share"
        own = {
            "PATH": f"{self.prefix / 'bin'}:{os.environ['PATH']}",
            "QGIS_PREFIX_PATH": self.prefix,
            "QGIS_CUSTOM_CONFIG_PATH": self.config,
            "QT_PLUGIN_PATH": self.prefix / "plugins",
            "QT_QPA_PLATFORM": "offscreen",
            "PYTHONHOME": self.prefix,
            "PYTHONPATH": f"{share / 'qgis/python'}:{share / 'qgis/python/plugins'}",
            "PROJ_DATA": share / "proj",
            "PROJ_NETWORK": "OFF",
            "GDAL_DATA": share / "gdal",
            "GDAL_DRIVER_PATH": self.prefix / "lib/gdalplugins",
            "XDG_DATA_HOME": self.home / "data",
            "XDG_CONFIG_HOME": self.home / "config",
            "XDG_RUNTIME_DIR": self.home / "run",
            "LANG": "C.UTF-8",
        }
        return inherited | {name: str(value) for name, value in (own | more).items()}

    def install(self, plugin_zip):
        with zipfile.ZipFile(plugin_zip) as archive:
            archive.extractall(self.profile / "python" / "plugins")
        enabled = self.process("plugins", "enable", "filmmap")
        assert enabled.returncode == 0, enabled.stderr
        return self

    def command(self, *words):
        return [str(self.prefix / "bin" / "qgis_process"), *map(str, words)]

    def process(self, *words, **environment):
        return subprocess.run(
            self.command(*words), env=self.environment(**environment), capture_output=True, text=True, timeout=600
        )

    def attempt(self, algorithm, environment=None, **inputs):
        words = [f"{name}={value}" for name, value in inputs.items()]
        return self.process("run", f"filmmap:{algorithm}", "--", *words, **(environment or {}))

    def run(self, algorithm, environment=None, **inputs):
        """Returns the outputs and the log."""
        words = [f"{name}={value}" for name, value in inputs.items()]
        done = self.process("--json", "run", f"filmmap:{algorithm}", "--", *words, **(environment or {}))
        assert done.returncode == 0, done.stdout + done.stderr
        report = json.loads(done.stdout)
        return report["results"], "\n".join(line for lines in report["log"].values() for line in lines)

    def desktop(self, script, **environment):
        screen = [shutil.which("xvfb-run"), "-a", "-s", "-screen 0 1400x850x24 -dpi 96"]
        qgis = ["timeout", "300", self.prefix / "bin" / "qgis", "--nologo", "--noversioncheck", "--code", script]
        return subprocess.run(
            [*screen, *qgis], env=self.environment(QT_QPA_PLATFORM="xcb", **environment), capture_output=True, text=True
        )
