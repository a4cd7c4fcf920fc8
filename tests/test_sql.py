import pytest
from sql_cases import check, docstring_cases, file_cases

CASES = [*file_cases(), *docstring_cases()]


@pytest.mark.connect
@pytest.mark.every(connect=16)
@pytest.mark.parametrize("case", CASES, ids=[case.name for case in CASES])
def test_case(sedona, case):
    check(sedona, case)
