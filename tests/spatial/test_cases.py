import pytest
from sql_cases import batched, check, docstring_cases, file_cases


def pytest_generate_tests(metafunc):
    cases = [*file_cases(), *docstring_cases()]
    if metafunc.config.getoption("engine") != "embedded":
        cases = list(batched(cases))
    metafunc.parametrize("case", cases, ids=[case.name for case in cases])


@pytest.mark.connect
@pytest.mark.every(connect=16)
def test_case(sedona, case):
    check(sedona, case)
