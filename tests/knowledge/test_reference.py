"""Each command line that the original documents for knowledge, with every flag, in one story."""

REDACT = "redact --label host --reason 'stays private' --pattern"
# A command line, what its output has, and what it lacks.
STORY = [
    ("epic add shop Shop", "shop", None),
    ("story add shop tax Tax", "tax", None),
    ("task add 'Round prices' --slug round --story tax --goal g --ac c --start", "Relevant memory (0)", None),
    ("task log round 'Prices are floats'", "Logged", None),
    ("memory add gotcha Floats 'Prices drift on db.example.com' --tags money tax --task round", "gotcha #1", None),
    ("memory add gotcha Floats 'Prices drift on db.example.org' --provenance told", "gotcha #2", None),
    ("memory add convention Cents 'Prices are whole' --provenance observed --task round", "convention #3", None),
    ("memory show 3", "Provenance: observed", None),
    ("memory add pattern Jitter 'Prices are polled at random' --global", "shared pattern #1", None),
    ("memory list --type gotcha --limit 1", "gotcha #2", "#1"),
    ("memory search price", "shared pattern #1", "task"),
    ("memory dedupe", "#1 Floats  #2 Floats", None),
    ("memory dedupe --threshold 0.99 --limit 500", "", "Floats"),
    ("memory edit 2 --title Doubles --content 'No better'", "Updated", None),
    ("memory show 2", "Doubles\n  Content: No better", None),
    ("decide 'Use floats' --task round --rationale Quick --rejected 'Decimal :: slow'", "decision #1", None),
    ("decide 'Use cents' --supersedes 1 --because Drift", "decision #2", None),
    ("decide 'Use UTC' --global", "shared decision #1", None),
    ("decisions --limit 5 --status active --task round", "Use cents", "Use floats"),
    ("decisions --status superseded --rejected decimal", "Superseded by: decision #2", "Use cents"),
    ("knowledge promote --memory 3", "Prices are whole", "Copied"),
    ("knowledge promote --decision 2 --yes", "Copied as shared decision #2", None),
    ("memory link memory 1 memory 2 relates_to --confidence 0.4 --created-by agent", "edge #2", None),
    ("memory link memory 1 decision 1 caused_by", "edge #3", None),
    ("memory unlink 2 --replacement 3", "unlinked for #3", None),
    ("memory related memory 1 --hops 2", "Use cents", "Doubles"),
    ("memory related memory 1 --include-invalid", "Doubles", "Use cents"),
    ("memory graph --type memory --id 1 --relation relates_to --include-invalid --limit 9", "0.4", "caused_by"),
    ("memory graph --format mermaid", 'memory1 -->|"caused_by"| decision1', "memory2"),
    ("dead-end 'Round late' 'Still drifts' --task round --tags money", "dead_end #4", None),
    ("memory block --max-decisions 5 --max-conventions 0 --max-deadends 1 --max-lines 9", "Round late", "floats"),
    ("memory compact --last 5", "round (1)", None),
    ("explore start 'Try Decimal' --time-limit 10", "0 of 10 minutes", None),
    ("explore current", "Try Decimal", None),
    ("explore end --summary 'Fast enough' --create-task", "Added try-decimal", None),
    ("roadmap --include-done", "task try-decimal", None),
    ("search prices --scope tasks", "journal round", "gotcha"),
    ("events --entity task --id round --limit 9 --full", "status_changed", "try-decimal"),
    ("events --top-n 2 --max-lines 1", "created", None),
    (f"{REDACT} db.example.com", "Would redact 1", None),
    (f"{REDACT} db.example.com --apply", "Redacted 1", None),
    (f"{REDACT} 'Quick|Drift' --regex", "Would redact 2", None),
    ("redact list --limit 50", "memory  1  content  host  1  stays private", "rationale"),
    ("memory delete 2", "Deleted gotcha #2", None),
    ("memory archive --before 90d", "Would archive 0", None),
    ("memory archive --before 0d --confirm", "Archived 3", None),
    ("memory list", "", "#"),
    ("memory list --include-archived", "Cents [archived]", "Doubles"),
    ("memory search drift --include-archived", "drift on [redacted: host]", None),
]


def test_every_command_line_has_its_effect(tausik):
    for line, present, absent in STORY:
        printed = tausik.text(line)
        assert present in printed, line
        assert absent is None or absent not in printed, line
