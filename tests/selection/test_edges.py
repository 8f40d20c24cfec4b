from tausik.selection.edges import Edge, render


def test_each_edge_says_how_it_is_known():
    chain = [Edge("app/налог.py changed", True), Edge("app/cart.py imports app/налог.py", False)]
    assert render(chain) == ["app/налог.py changed (observed)", "app/cart.py imports app/налог.py (inferred)"]


def test_a_name_cannot_steer_the_terminal():
    assert render([Edge("a\x1b[2J\n\x9b\u202e\udcff", True)]) == [r"a\x1b[2J\n\x9b\u202e\udcff (observed)"]
