import json
import random
import shutil
from base64 import b64decode, b64encode

import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import SSlibKey

from tausik.git.content import of_work_tree
from tausik.proof import keys, receipts

FOOD = "tests/test_tax.py::test_food"


@pytest.fixture
def receipt(working):
    working.variables["PRIVATE"] = "a-private-value"
    working.rewrite("shop/tax.py", 5)
    working.close(FOOD).closed()
    return working.root / ".tausik/receipts/job.json"


def status(project, *options):
    return project.call("receipt", "verify", ".tausik/receipts/job.json", *options)["status"]


def test_securesystemslib_verifies_it_and_rejects_one_changed_byte(working, receipt):
    shown = working.call("key", "show")
    key = SSlibKey.from_crypto(load_pem_public_key(shown["public_key"].encode()), keyid=shown["key_id"])
    assert Envelope.from_dict(json.loads(receipt.read_bytes())).verify([key], 1)
    envelope = json.loads(receipt.read_bytes())
    payload = b64decode(envelope["payload"])
    assert json.loads(payload)["_type"] == "https://in-toto.io/Statement/v1"
    envelope["payload"] = b64encode(payload.replace(b'"passed":4', b'"passed":5')).decode()
    with pytest.raises(VerificationError):
        Envelope.from_dict(envelope).verify([key], 1)


def test_the_four_answers_need_no_database(working, receipt, tmp_path):
    working.commit()
    working.git("clone", "-c", "core.autocrlf=true", ".", tmp_path / "clone")
    working.root = tmp_path / "clone"
    assert status(working) == "valid"
    assert "AC-1: criterion 0" in working.tausik("receipt", "show").stdout
    working.append("shop/tax.py", "# more\n")
    assert (status(working), status(working, "--at=HEAD")) == ("other-content", "valid")
    assert working.tausik("receipt", "verify", "job").returncode == 1
    shutil.rmtree(working.root / ".tausik/keys")
    assert status(working) == "unknown-signer"
    working.edit(".tausik/receipts/job.json", "criterion 0", "criterion 1")
    assert status(working) == "altered"
    assert not (working.root / ".tausik/tausik.db").exists()


def test_any_changed_byte_is_seen(working, receipt):
    whole, content, chance = receipt.read_bytes(), of_work_tree(working.root), random.Random(3)
    trusted = keys.trusted_here(working.root)
    places = [place for place, byte in enumerate(whole) if not chr(byte).isspace()]
    for place in chance.sample(places, 400):
        byte = chance.choice([other for other in b'aZ0"{[=\xff' if other != whole[place]])
        receipt.write_bytes(whole[:place] + bytes([byte]) + whole[place + 1 :])
        assert receipts.check(receipt, content, trusted).status == "altered", whole[place - 20 : place + 20]
    for rubbish in (b"", b"[]", b"[" * 100_000, b"null", b" " * (17 << 20) + whole):
        receipt.write_bytes(rubbish)
        assert receipts.check(receipt, content, trusted).status == "altered"


def test_prose_can_be_taken_out_and_nothing_of_the_machine_is_in(working, receipt, tmp_path):
    envelope = json.loads(receipt.read_bytes())
    signed = b64decode(envelope["payload"]).decode()
    assert not any(text in signed for text in ("criterion 0", "a goal", tmp_path.parent.name, "a-private-value"))
    receipt.write_text(json.dumps(envelope | {"prose": {}}), encoding="utf-8-sig")
    assert status(working) == "valid"
    assert "AC-1: (taken out)" in working.tausik("receipt", "show", "job").stdout


def test_its_size_does_not_follow_the_suite(working):
    working.write(
        {"tests/test_many.py": "import pytest\n@pytest.mark.parametrize('n', range(2000))\ndef test(n):\n    pass\n"}
    )
    assert working.close("manual: read it").closed().closure["suite"] == {"passed": 2004}
    assert (working.root / ".tausik/receipts/job.json").stat().st_size < 3000
