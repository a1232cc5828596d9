"""Build the QGIS plugin: python qgis_plugin/build.py DIR."""

import ast
import json
import re
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

import click

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
sys.path[:0] = [str(ROOT), str(HERE)]  # The options must be those of the source that goes into the wheel.

import filmmap.cli  # noqa: E402

from describe import describe, texts  # noqa: E402

SAMPLE = ROOT / "sample_flights" / "rendered"
MOST_BYTES = 25_000_000  # The plugin repository's limit.
_STAGE = re.compile(r'(?<!["f])"([A-Z][a-z]+ing(?: [a-z]+)+)"')  # Such as "Finding film".


def build(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / "filmmap.zip"
    if target.exists() and not _is_earlier_build(target):
        raise click.ClickException(f"{target} is not a build of this plugin. Move it, or choose another folder.")
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        unfinished = Path(scratch, target.name)
        with zipfile.ZipFile(unfinished, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in _contents(_engine_wheel(Path(scratch))):
                entry = zipfile.ZipInfo(f"filmmap/{name}")
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
        if (size := unfinished.stat().st_size) > MOST_BYTES:
            raise click.ClickException(f"The zip has {size:,} bytes; the plugin repository takes {MOST_BYTES:,}.")
        return unfinished.replace(target)


def chinese() -> dict[str, str]:
    return tomllib.loads((HERE / "chinese.toml").read_text(encoding="utf-8"))


def english() -> list[str]:
    """The commands' help, the engine's stages, and each literal that the plugin passes to `tr`."""
    found = texts(describe(filmmap.cli.main))
    for path in sorted((HERE / "plugin").glob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            match node:
                case ast.Call(func=ast.Name(id="tr"), args=[ast.Constant(value=str(text)), *_]):
                    found.append(text)
    for path in sorted((ROOT / "filmmap").rglob("*.py")):
        found += _STAGE.findall(path.read_text(encoding="utf-8"))
    return list(dict.fromkeys(found))


def _contents(wheel: Path) -> Iterator[tuple[str, bytes | str]]:
    for path in sorted((HERE / "plugin").iterdir()):
        if path.suffix in (".py", ".svg", ".png"):
            yield path.name, path.read_bytes()
    yield "metadata.txt", (HERE / "metadata.txt").read_text(encoding="utf-8").format(version=filmmap.__version__)
    yield "LICENSE", (HERE / "LICENSE").read_bytes()
    yield "commands.json", json.dumps(describe(filmmap.cli.main), indent=1)
    yield "chinese.json", json.dumps(chinese(), ensure_ascii=False, indent=1)
    yield f"wheel/{wheel.name}", wheel.read_bytes()
    for path in sorted([SAMPLE / "fields.geojson", SAMPLE / "quadrats.csv", *(SAMPLE / "photos").iterdir()]):
        yield f"sample/{path.relative_to(SAMPLE).as_posix()}", path.read_bytes()


def _engine_wheel(folder: Path) -> Path:
    if subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT]).returncode:
        raise click.ClickException("pip could not build the engine's wheel; its reason is above.")
    return next(folder.glob("filmmap-*-py3-none-any.whl"))


def _is_earlier_build(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, "filmmap/commands.json").exists()


@click.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--untranslated", is_flag=True, help="List what chinese.toml lacks, ready to paste, and build nothing.")
def main(folder: Path | None, untranslated: bool) -> None:
    """Write FOLDER/filmmap.zip, which QGIS installs with "Install from ZIP"."""
    missing = [text for text in english() if text not in chinese()]
    if untranslated:
        for text in missing:
            click.echo(f'{json.dumps(text, ensure_ascii=False)} = ""')
        return
    if folder is None:
        raise click.UsageError("Give the folder to write filmmap.zip into.")
    click.echo(build(folder))
    if missing:
        click.echo(f"{len(missing)} texts will show in English in a Chinese QGIS: see --untranslated.", err=True)


if __name__ == "__main__":
    main()
