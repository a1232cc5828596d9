"""The engine's commands as plain data, from which the plugin makes its algorithms."""

import inspect
import re
from typing import Any

import click

FORMAT = 1
_LEFT_OUT = {"train"}  # It needs torch, which the plugin does not install.
_EVERYDAY = {"fields", "quadrats", "calibration", "survey", "labels", "height", "cell", "lang", "precision", "drone"}
_EVERYDAY |= {"weighed", "pairs"}
_FEW_OPTIONS = 6
_KIND_BY_NAME = {"fields": "polygons", "quadrats": "sheet", "weighed": "sheet", "labels": "vector"}
_FILE_TYPES = "json|csv|xlsx|onnx|kml|kmz|gpkg|pdf"


def describe(group: click.Group) -> dict[str, Any]:
    commands = [_command(name, command) for name, command in group.commands.items() if name not in _LEFT_OUT]
    return {"format": FORMAT, "commands": commands}


def texts(description: dict[str, Any]) -> list[str]:
    """All of it that users read."""
    found = []
    for command in description["commands"]:
        found += [command["name"].capitalize(), *command["help"]]
        found += [parameter["help"] for parameter in command["parameters"] if parameter["kind"] != "imagery"]
    return found


def _command(name: str, command: click.Command) -> dict[str, Any]:
    paragraphs = inspect.cleandoc(command.help or name).partition("\f")[0].split("\n\n")
    shown = [p for p in command.params if not getattr(p, "hidden", False) and p.name != "as_json"]
    parameters = [_parameter(parameter) for parameter in shown]
    arguments = [parameter for parameter in parameters if not parameter["flag"]]
    if len(arguments) == 1:
        arguments[0]["name"] = "INPUT"
    if len(parameters) <= _FEW_OPTIONS:
        parameters = [parameter | {"advanced": False} for parameter in parameters]
    return {"name": name, "help": [" ".join(text.split()) for text in paragraphs], "parameters": parameters}


def _parameter(parameter: click.Parameter) -> dict[str, Any]:
    facts = parameter.to_info_dict()
    name = facts["name"]
    flag = max(parameter.opts, key=len) if isinstance(parameter, click.Option) else None
    text = " ".join((facts.get("help") or "").split())
    default = facts["default"]
    if isinstance(default, list | tuple):
        default = ("; " if parameter.multiple else " ").join(map(str, default)) or None
    kind = _kind(parameter, flag, text)
    text = text or name.replace("_", " ").capitalize() + (" folder" if kind == "folder" and name != "folder" else "")
    described = {
        "name": (flag or name).lstrip("-").replace("-", "_").upper(),
        "flag": flag,
        "opposite": next(iter(parameter.secondary_opts), None),
        "kind": kind,
        "help": text,
        "required": parameter.required,
        "default": default if isinstance(default, str | int | float) else None,
        "advanced": bool(flag) and not parameter.required and name not in _EVERYDAY and flag != "--output",
        "repeated": parameter.multiple or parameter.nargs == -1,
        "values": max(parameter.nargs, 1),
        "choices": [str(choice) for choice in facts["type"].get("choices", ())],
        "least": facts["type"].get("min"),
        "most": facts["type"].get("max"),
    }
    if kind == "output_file":
        named = re.findall(rf"\b({_FILE_TYPES})\b", f"{parameter.metavar or ''} {text}".lower())
        described["suffixes"] = list(dict.fromkeys(named))
    return described


def _kind(parameter: click.Parameter, flag: str | None, text: str) -> str:
    kind = parameter.type
    if isinstance(kind, click.Path):
        return _path_kind(parameter, kind, flag, text)
    if isinstance(kind, click.Choice):
        return "choice"
    if parameter.multiple or parameter.nargs != 1:
        return "text"
    if getattr(parameter, "is_flag", False):
        return "either" if parameter.secondary_opts and parameter.to_info_dict()["default"] is None else "switch"
    if isinstance(kind, click.types.IntParamType):
        return "integer"
    if isinstance(kind, click.types.FloatParamType):
        return "number"
    return "crs" if parameter.name == "crs" else "text"


def _path_kind(parameter: click.Parameter, path: click.Path, flag: str | None, text: str) -> str:
    if flag == "--output":
        return "output_file" if path.file_okay else "output_folder"
    if parameter.name in ("inputs", "data") and path.file_okay:
        return "imagery"
    if parameter.name in _KIND_BY_NAME:
        return _KIND_BY_NAME[parameter.name]
    if re.search("GeoJSON|shapefile|^A layer", text) and not path.dir_okay:
        return "vector"
    return "folder" if not path.file_okay or (path.dir_okay and not flag) else "file"
