import pytest

from tests.support.measured import HOSTILE, delivered, measurements, quadrats, write_sheet


@pytest.fixture(scope="session")
def survey(tmp_path_factory):
    """The folder and summary of a calibrated survey in Chinese, with awkward names and a trend worth kriging."""
    folder = tmp_path_factory.mktemp("outputs")
    sheet = write_sheet(folder / "q.csv", quadrats(by="coverage"))
    return folder / "out", delivered(folder / "out", measurements(names=HOSTILE, slope=1.2), quadrats=sheet, lang="zh")


@pytest.fixture(scope="session")
def by_paper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    delivered(folder, measurements((1,)), calibration="rdt-net")
    return folder
