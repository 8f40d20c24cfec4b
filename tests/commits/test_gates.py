"""tausik-gates."""


def test_ruff_scope_and_the_projects_own(either):
    gates = '[gates.own]\ncommand = "git grep -q approved -- shop"\ntrigger = "commit"\n'
    either.write({"tausik.toml": gates + '[gates.advice]\ncommand = "false"\ntrigger = "commit"\nseverity = "warn"\n'})
    either.commit()
    either.start("shop")
    either.append("shop/tax.py", "\n\ndef later():\n    return missing\n")
    either.write({"README": ""})
    either.git("add", "-A")
    refusal = either.try_commit().refused("shop/tax.py:10: F821", "the gate own: failed", "out-of-scope", "README")
    assert refusal.text.count("F821") == 1
    either.edit("shop/tax.py", "missing", "'approved'")
    either.git("rm", "-q", "--cached", "README")
    assert "gate advice: failed, which only warns" in either.try_commit("-a").passed().text


def test_a_gate_does_not_see_what_the_commit_lacks(hooked):
    hooked.write({"tausik.toml": '[gates.licence]\ncommand = "cat LICENSE"\n', "LICENSE": ""})
    hooked.git("add", "tausik.toml")
    hooked.run().expect()
    hooked.try_commit().refused("the gate licence: failed")
    hooked.git("add", "LICENSE")
    hooked.try_commit().passed(ran=())


def test_what_a_merge_brings_in_is_not_the_tasks(hooked):
    hooked.git("switch", "-c", "upstream")
    hooked.write({"theirs[1].py": "missing\n", "both.txt": "theirs\n"})
    hooked.commit()
    hooked.git("switch", "-c", "clean", "main")
    hooked.write({"other.py": "missing\n"})
    hooked.commit()
    hooked.git("switch", "main")
    hooked.write({"both.txt": "ours\n"})
    hooked.commit()
    hooked.start("shop")
    hooked.shell("git", "merge", "--no-edit", "clean").passed()
    hooked.shell("git", "merge", "upstream").refused("CONFLICT")
    hooked.write({"both.txt": "both\n", "smuggled.txt": ""})
    hooked.git("add", "-A")
    assert "theirs" not in hooked.try_commit().refused("out-of-scope", "smuggled.txt").text
    hooked.git("rm", "-qf", "smuggled.txt")
    hooked.try_commit().passed()
