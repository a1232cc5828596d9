"""Gather the engine's libraries for a computer with no network: python qgis_plugin/bundle.py DIR."""

import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import click

PYPROJECT = Path(__file__).resolve().parents[1] / "pyproject.toml"
_MACOS = "14.0"
_LINUX_TAGS = ["manylinux2014_x86_64", *(f"manylinux_2_{minor}_x86_64" for minor in range(17, 29))]
# uv's name for each system, the wheel tags that suit it, and what its Python reports as sys.platform.
PLATFORMS = {
    "windows": ("x86_64-pc-windows-msvc", ["win_amd64"], "win32"),
    "macos": ("aarch64-apple-darwin", [f"macosx_{_MACOS.replace('.', '_')}_arm64"], "darwin"),
    "macos-intel": ("x86_64-apple-darwin", [f"macosx_{_MACOS.replace('.', '_')}_x86_64"], "darwin"),
    "linux": ("x86_64-manylinux_2_28", _LINUX_TAGS, "linux"),
}


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--platform", type=click.Choice(list(PLATFORMS)), default="windows", show_default=True)
@click.option("--python", default="3.12", show_default=True, help="The Python version in QGIS's Help > About.")
@click.option("--mirror", help="Address of a package index to use in place of the usual one.")
def main(folder: Path, platform: str, python: str, mirror: str | None) -> None:
    """Write a zip of wheels into FOLDER, for the plugin's "Set up the engine". Needs uv: pip install uv."""
    triple, tags, system = PLATFORMS[platform]
    python = ".".join(python.split(".")[:2])
    target = folder / f"filmmap-libraries-{platform}-python{python}.zip"
    if target.exists():
        raise click.ClickException(f"{target} exists. Remove it, or choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    shared = ["--quiet", "--only-binary=:all:", f"--python-version={python}"]
    shared += [f"--index-url={mirror}"] if mirror else []
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        pins, unfinished = Path(scratch, "requirements.txt"), Path(scratch, target.name)
        # pip would choose dependencies for this computer, and so miss those that only Windows needs.
        resolve = ["pip", "compile", "--no-header", "--no-python-downloads", f"--python-platform={triple}"]
        _run("uv", *resolve, *shared, "-o", pins, PYPROJECT)
        _run("pip", "download", *shared, "--no-deps", *(f"--platform={tag}" for tag in tags), "-d", scratch, "-r", pins)
        with zipfile.ZipFile(unfinished, "w") as archive:
            archive.writestr("bundle.json", json.dumps({"format": 1, "system": system, "python": python}))
            for wheel in sorted(Path(scratch).glob("*.whl")):
                archive.write(wheel, wheel.name)
        unfinished.replace(target)
    click.echo(target)


def _run(module: str, *arguments: str | Path) -> None:
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": _MACOS}
    if subprocess.run([sys.executable, "-m", module, *arguments], env=environment).returncode:
        raise click.ClickException(f"{module} failed; its reason is above.")


if __name__ == "__main__":
    main()
