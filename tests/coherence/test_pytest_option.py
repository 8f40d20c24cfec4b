"""`pytest --tausik-coherence`."""

import re
from xml.etree import ElementTree

from tausik.git.content import of_work_tree
from tausik.proof.suites import is_clean

FAULTS = {"README.md": "[a](%1b&amp;a.md)\n", "shop/old.py": ""}
BLOCKING = "tausik-coherence::broken-link[README.md \\x1b&a.md]"


def test_findings_are_tests_in_junit_once_even_with_workers(shop):
    shop.write(FAULTS)
    shop.plugins.append("xdist.plugin")
    assert shop.plain("--tausik-coherence", "--junitxml=out.xml", "--tx=popen", "--dist=load").code == 1
    cases = ElementTree.parse(shop.root / "out.xml").iterfind(".//testcase[@classname='tausik-coherence']")
    outcomes = [(case.get("name"), *(inner.tag for inner in case)) for case in cases]
    assert [one for one in outcomes if one[1:]] == [
        (BLOCKING.partition("::")[2], "failure"),
        ("orphan-module[shop/old.py old]", "skipped"),
    ]
    assert ("imports",) in outcomes


def test_findings_disturb_neither_selection_nor_its_proof(adopted):
    adopted.write(FAULTS)
    first = adopted.run("--tausik-coherence")
    assert (first.code, first.summary[:13]) == (1, "tausik: 4 ran")
    assert BLOCKING in first.text
    assert max(map(int, re.findall(r"(\d+)%\]", first.text))) == 100
    assert is_clean(adopted.root, of_work_tree(adopted.root).id)
    adopted.write({"README.md": ""})
    second = adopted.run("--tausik-coherence")
    assert (second.code, second.summary[:23]) == (0, "tausik: 0 ran, 4 reused")


def test_an_examination_that_is_refused_fails(project):
    project.write({".tausik/coherence/baseline.txt": "?\n"})
    done = project.plain("--tausik-coherence")
    assert (done.code, done.failed) == (1, {"examination"})
    assert "baseline-invalid" in done.text
