import pytest

from callgauge.sources import literals

CODE = '''
raise SystemExit("this file is never run")
GREETING = """你好,
{name}"""
SIZES: list[int] = [1, -2]
LATER: int
COMPUTED = len(SIZES)
first, second = 1, 2

class Other:
    def __init__(self):
        self.rows = "another class's"

class Shop(Base):
    def __init__(self):
        super().__init__()
        self.rows: dict = {1: {"price": 2.5}}
        self.is_open = True
        self.opened = now()
        other.name = local = "not an attribute of self"

    def close(self):
        self.is_open = False
'''


def test_constants_are_the_literals_at_the_top_level():
    assert literals.constants(CODE.encode()) == {"GREETING": "你好,\n{name}", "SIZES": [1, -2]}


def test_attributes_are_the_literals_that_init_assigns():
    assert literals.attributes(CODE, "Shop") == {"rows": {1: {"price": 2.5}}, "is_open": True}
    with pytest.raises(LookupError, match="Bank"):
        literals.attributes(CODE, "Bank")
