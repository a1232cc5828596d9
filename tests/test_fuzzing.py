import pytest

from tests.support.fuzzing import PARSERS, try_case


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning:PIL.TiffImagePlugin")
@pytest.mark.parametrize("parser", PARSERS)
def test_damaged_input_is_refused_by_name_or_read_as_something_possible(tmp_path, parser):
    for seed in range(300):
        try_case(parser, seed, tmp_path)
