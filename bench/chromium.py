"""Headless Chromium, driven over its debugging pipe. The report's benchmark and its tests use it."""

import json
import os
import shutil
import subprocess
from base64 import b64decode
from pathlib import Path
from select import select
from typing import Any

_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser")  # the lightest first
PROGRAM = next(filter(None, map(shutil.which, _NAMES)), None) if os.name == "posix" else None
_FLAGS = (
    *("--headless", "--disable-gpu", "--no-first-run", "--remote-debugging-pipe", "--hide-scrollbars"),
    *("--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
_ON_PIPES = ("sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh")  # Chromium reads 3 and writes 4
_KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40}
_AFTER_A_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
_TIMEOUT = 60


class Chromium:
    def __init__(self, profile: Path) -> None:
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        command = [*_ON_PIPES, str(PROGRAM), *_FLAGS, *as_root, f"--user-data-dir={profile}", "about:blank"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(command, bufsize=0, env=os.environ | {"HOME": str(profile)}, **pipes)
        self._unread, self._calls, self._session = b"", 0, {}
        self.events: list[dict[str, Any]] = []
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)
        self.resize(1280, 800)

    def close(self) -> None:
        self._process.communicate(timeout=_TIMEOUT)  # it ends when its pipe is closed

    def call(self, method: str, **parameters: object) -> dict[str, Any]:
        self._calls += 1
        request = {"id": self._calls, "method": method, "params": parameters, **self._session}
        self._process.stdin.write(json.dumps(request).encode() + b"\0")
        while (answer := self._next()).get("id") != self._calls:
            pass
        if "error" in answer:
            raise RuntimeError(f"{method}: {answer['error']}")
        return answer["result"]

    def open(self, file: Path, fragment: str = "") -> None:
        for url in ("about:blank", file.as_uri() + fragment):  # a new fragment alone would load nothing
            self.events.clear()
            self.call("Page.navigate", url=url)
            while not self.seen("Page.loadEventFired"):
                self._next()
        self.value(_AFTER_A_FRAME)

    def seen(self, method: str) -> list[dict[str, Any]]:
        return [event["params"] for event in self.events if event["method"] == method]

    def value(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["result"].get("description"))
        return answer["result"].get("value")

    def texts(self, selector: str) -> list[str]:
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map((one) => one.textContent)")

    def click(self, selector: str) -> None:
        self.value(f"document.querySelector({json.dumps(selector)}).click(), {_AFTER_A_FRAME}")

    def type(self, text: str) -> None:
        self.call("Input.insertText", text=text)
        self.value(_AFTER_A_FRAME)

    def press(self, *keys: str) -> None:
        for key in keys:
            event = {"key": key, "windowsVirtualKeyCode": _KEY_CODES.get(key, 0)}
            text = "\r" if key == "Enter" else "" if key in _KEY_CODES else key
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
            self.call("Input.dispatchKeyEvent", type="keyUp", **event)
            self.value(_AFTER_A_FRAME)

    def prefer(self, scheme: str) -> None:
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def screenshot(self) -> bytes:
        return b64decode(self.call("Page.captureScreenshot")["data"])

    def _next(self) -> dict[str, Any]:
        while b"\0" not in self._unread:
            is_ready = select([self._process.stdout], [], [], _TIMEOUT)[0]
            if not (more := is_ready and self._process.stdout.read(1 << 20)):
                raise RuntimeError("Chromium has stopped answering")
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message
