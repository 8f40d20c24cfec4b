"""Builds the throwaway projects and repositories that tests work on."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path


def write(root: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def git(folder: Path, *arguments: object) -> str:
    # Run from a git hook, the tests inherit variables that point at the real repository.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "maintenance.auto=0"]
    command += map(str, arguments)
    environment["GIT_CONFIG_GLOBAL"] = os.devnull
    return subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True, text=True).stdout


def commit(root: Path) -> None:
    git(root, "add", "-A")
    git(root, "commit", "-m", "work")


def repository(root: Path, files: Mapping[str, str]) -> Path:
    git(write(root, files), "init", "-b", "main")
    commit(root)
    return root
