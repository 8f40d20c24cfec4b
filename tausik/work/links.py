"""The commits that name a task in a trailer."""

from pathlib import Path

from tausik.store.database import select

TASK, DONE = "Tausik-Task", "Tausik-Done"
LINKED = "commit_linked"  # the event; it has no commit's id, since the hook runs before there is one


def commits_of(root: Path, slug: str) -> list[dict[str, str]]:
    """On any branch, newest first."""
    query = "SELECT strftime('%s', min(at), '-1 day') FROM events WHERE slug = ? AND action = ?"
    since = next((since for (since,) in select(root, query, slug, LINKED)), None)
    if since is None:
        return []
    from tausik.git.messages import with_trailer  # most tasks are shown without asking git

    found = with_trailer(root, TASK, "--branches", "--remotes", "--ignore-missing", "HEAD", f"--since=@{since}")
    return [{"id": commit, "subject": subject} for commit, subject, slugs in found if slug in slugs]
