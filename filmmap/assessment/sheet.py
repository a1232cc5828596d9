"""The cells of a CSV file or a workbook, as people really save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from filmmap.errors import InputError
from filmmap.sources.encoding import encoding_of

_MOST_BYTES = 20 << 20
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_ROWS_ABOVE_HEADER = 30
_BLANKS = {"", "-", "—", "/", "na", "n/a", "#n/a", "nan", "null", "none"}
_TOTALS = {"total", "sum", "mean", "average", "合计", "总计", "小计", "平均", "平均值", "均值"}
_PART = r"(\d+(?:\.\d+)?)"
# A Chinese keyboard types curly quotes for minutes and seconds.
_DEGREES = re.compile(
    rf"([NSEW]|[东西]经|[南北]纬)?\s*(-?){_PART}\s*(?:[°度d ]\s*(?:{_PART}\s*(?:['′‘’分m ]\s*"
    rf"(?:{_PART}\s*[\"′'“”‘’秒s]*)?)?)?)?\s*([NSEW]?)"
)


@dataclass(frozen=True)
class Row:
    where: str
    cells: dict[str, str]
    decimal_comma: bool
    line: int = 0
    titles: Sequence[str] = ()
    """The whole header, as it was written."""

    def text(self, column: str) -> str | None:
        """Without the apostrophe that keeps a spreadsheet from taking text for a number or a formula."""
        return self.cells.get(column, "").removeprefix("'").replace("\xa0", " ") or None

    def number(self, column: str, least: float, most: float) -> float | None:
        text = unicodedata.normalize("NFKC", self.cells.get(column, "")).replace("−", "-").removesuffix("%").strip()
        if text.lower() in _BLANKS:
            return None
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) and not self.decimal_comma:
            raise InputError(f"{self.where}: {column} is {text}, whose comma is ambiguous. Use a point, or none.")
        try:
            value = _degrees(text) if column in ("lon", "lat") else float(text.replace(",", "."))
        except ValueError:
            raise InputError(f"{self.where}: {column} is '{text}', which is not a number. Correct that cell.") from None
        if not least <= value <= most:
            raise InputError(
                f"{self.where}: {column} is {text}, outside {least:g} to {most:g}. Check its unit and its column."
            )
        return value


def read_sheet(path: Path, titles: Mapping[str, str], required: str, encoding: str | None = None) -> list[Row]:
    """The rows under the header that holds `required`. `titles` lists, with spaces, what each column may be called."""
    if not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    if path.stat().st_size > _MOST_BYTES:
        raise InputError(
            f"{path}: is over {_MOST_BYTES >> 20} MB, too large for such a sheet. Check that it is the right file."
        )
    column_of = column_titles(titles)
    for rows, decimal_comma in _readings(path, encoding, lambda title: column_of.get(plain_title(title)) == required):
        for header, cells in enumerate(rows[:_ROWS_ABOVE_HEADER]):
            columns = [column_of.get(plain_title(cell)) for cell in cells]
            if required not in columns or len(set(columns) - {None}) < 2:
                continue
            if twice := {column for column in columns if column and columns.count(column) > 1}:
                raise InputError(f"{path}: two columns both mean {', '.join(sorted(twice))}. Remove or rename one.")
            table = []
            for number, row in enumerate(rows[header + 1 :], header + 2):
                if any(row[len(cells) :]):
                    raise InputError(
                        f"{path}, row {number}: has more cells than the header. Look for a stray separator."
                    )
                known = {column: cell for column, cell in zip(columns, row, strict=False) if column}
                if any(known.values()) and row != cells and plain_title(next(filter(None, row))) not in _TOTALS:
                    table.append(Row(f"{path}, row {number}", known, decimal_comma, number, cells))
            return table
    raise InputError(
        f"{path}: no header row with a {required} column. The columns that filmmap reads are: {', '.join(titles)}."
    )


def _readings(
    path: Path, encoding: str | None, is_required: Callable[[str], bool]
) -> Iterator[tuple[list[list[str]], bool]]:
    """Each worksheet, or the text split at each usual separator, and whether a comma in it is a decimal mark."""
    try:
        if path.suffix.lower() in _WORKBOOKS:
            workbook = CalamineWorkbook.from_path(path)
            for name in workbook.sheet_names:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
                rows = [
                    [str(cell).strip().removesuffix(".0" * isinstance(cell, float)) for cell in row]
                    for row in sheet.to_python(skip_empty_area=False)
                ]
                for (top, left), (bottom, right) in sheet.merged_cell_ranges or []:
                    # A name merged down a column holds for each row. A merged measurement was made only once.
                    above = [cell for row in rows[: min(top, _ROWS_ABOVE_HEADER)] for cell in row[left : left + 1]]
                    if left == right and top < len(rows) and above and not any(map(is_required, above)):
                        for row in rows[top : bottom + 1]:
                            row[left] = rows[top][left]
                yield rows, False
            return
        content = path.read_bytes()
        text = content.decode(encoding_of(content, path, encoding)).lstrip("\ufeff")
        for separator in ",;\t|":
            reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
            yield [[cell.strip() for cell in row] for row in reader], separator == ";"
    except (CalamineError, UnicodeError, csv.Error, OSError) as error:
        raise InputError(f"{path}: cannot be read ({error}). Save it again as CSV or xlsx.") from None


def column_titles(titles: Mapping[str, str]) -> dict[str, str]:
    """The column that each accepted title, made plain, stands for."""
    return {plain_title(title): column for column, accepted in titles.items() for title in (column, *accepted.split())}


def plain_title(title: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", title).lower())


def _degrees(text: str) -> float:
    text = text.replace(",", ".")
    if not (match := _DEGREES.fullmatch(text)):
        return float(text)
    before, minus, degrees, minutes, seconds, after = match.groups("0")
    if max(float(minutes), float(seconds)) > 60:
        raise ValueError(text)
    value = float(degrees) + float(minutes) / 60 + float(seconds) / 3600
    return -value if minus or {before, after} & {"S", "W", "南纬", "西经"} else value
