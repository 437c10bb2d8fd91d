"""Headless Chromium, driven through the DevTools protocol on a pipe."""

import json
import subprocess
from pathlib import Path

COMMAND = """exec chromium --headless --no-sandbox --disable-gpu --disable-background-networking --no-first-run \
    --user-data-dir="$0" --remote-debugging-pipe 3<&0 4>&1 </dev/null >/dev/null 2>&1"""


class Browser:
    def __init__(self, profile):
        self.process = subprocess.Popen(["sh", "-c", COMMAND, profile], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread, self.events, self.session = b"", [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ["Page", "Network", "Log"]:
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        return json.loads(message)

    def call(self, method, **params):
        self.process.stdin.write(
            json.dumps({"id": 1, "method": method, "params": params} | self.session).encode() + b"\0"
        )
        self.process.stdin.flush()
        while "id" not in (message := self.receive()):
            self.events.append(message)
        return message["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def load(self, path, width):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900, deviceScaleFactor=1, mobile=False)
        self.events.clear()
        self.call("Page.navigate", url=Path(path).resolve().as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self.receive())

    def evaluate(self, expression):
        return self.call("Runtime.evaluate", expression=expression, returnByValue=True)["result"]["value"]

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({selector!r})].map(element => element.innerText)")

    def close(self):
        self.session = {}
        self.call("Browser.close")
        self.process.wait()
