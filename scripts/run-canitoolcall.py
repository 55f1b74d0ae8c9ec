#!/usr/bin/env python3
"""Run the fixtures of the installed CanIToolCall through `toolhoist serve`, and judge them by its own checks.

A scripted backend answers as llama-server would with its parser off: it sends each fixture's raw output as content, and
shows the fixture's generation prompt at /apply-template. No model runs.
"""

import argparse
import contextlib
import json
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from collections import Counter
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from canitoolcall.checks import case_status, run_checks
from canitoolcall.fixtures import Family, Fixture, load_families, load_fixtures
from canitoolcall.results import Observation, ParseResult, Status, StreamAccumulator

# The characters in each streamed piece. The suite cuts at tokens, which takes each model's tokenizer.
PIECE_SIZES = (1, 3, 16, 1 << 20)
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def generation_prompt(fixture: Fixture, family: Family) -> str:
    """Return the text with which the fixture's prompt ends."""
    if fixture.generation_prompt is not None:
        return fixture.generation_prompt
    defaults = {model.repo: model.default_generation_prompt for model in family.reference_models}
    return defaults.get(fixture.models[0]) or ""


class Backend(ThreadingHTTPServer):
    """A server on which each fixture is a model."""

    def __init__(self, fixtures: list[Fixture], families: dict[str, Family]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.fixtures = {fixture.id: fixture for fixture in fixtures}
        self.families = families


class Handler(BaseHTTPRequestHandler):
    server: Backend

    def log_message(self, *_: object, **__: object) -> None:
        pass

    def send(self, body: str, content_type: str = "application/json", status: int = 200) -> None:
        data = body.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        with contextlib.suppress(ConnectionError):  # the proxy hangs up on an invented turn
            self.wfile.write(data)

    def do_GET(self) -> None:
        if self.path.startswith("/props"):
            self.send(json.dumps({"default_generation_settings": {}, "chat_template": "", "build_info": "scripted"}))
        else:
            self.send("{}", status=404)

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        fixture = self.server.fixtures.get(request.get("model"))
        if fixture is None:
            self.send("{}", status=404)
        elif self.path == "/apply-template":
            names = " ".join(tool["function"]["name"] for tool in request.get("tools", []))
            ending = generation_prompt(fixture, self.server.families[fixture.family])
            self.send(json.dumps({"prompt": f"{names}\n{ending}"}))
        else:
            self.complete(fixture, request.get("piece_size"))

    def complete(self, fixture: Fixture, size: int | None) -> None:
        text, finish = fixture.raw_output, "length" if "truncated" in fixture.tags else "stop"

        def reply(**choice: object) -> str:
            return json.dumps({"id": "scripted", "model": fixture.id, "choices": [{"index": 0, **choice}]})

        if size is None:
            self.send(reply(message={"role": "assistant", "content": text}, finish_reason=finish))
            return
        events = [reply(delta={"content": text[at : at + size]}) for at in range(0, len(text), size)]
        events += [reply(delta={}, finish_reason=finish), "[DONE]"]
        self.send("".join(f"data: {event}\n\n" for event in events), "text/event-stream")


@contextlib.contextmanager
def proxy(binary: str, backend_port: int) -> Iterator[str]:
    """Run the proxy with its default settings, and yield its address."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [binary, "serve", "--listen", f"127.0.0.1:{port}", "--backend", f"http://127.0.0.1:{backend_port}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while not listens(port):
                if process.poll() is not None:
                    sys.exit(f"`{' '.join(command)}` ended with status {process.returncode}")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def ask(address: str, fixture: Fixture, size: int | None) -> ParseResult:
    """Return what a client gets of a fixture, streamed in pieces of a size or else unstreamed."""
    body: dict[str, Any] = {"model": fixture.id, "messages": [{"role": "user", "content": "Go on."}]}
    if fixture.tools:
        body["tools"] = list(fixture.tools)
    if fixture.thinking is not None:
        body["chat_template_kwargs"] = {"enable_thinking": fixture.thinking}
    if size is not None:
        body |= {"stream": True, "piece_size": size}
    headers = {"Content-Type": "application/json"}
    request = urllib.request.Request(f"{address}/v1/chat/completions", json.dumps(body).encode(), headers)
    with DIRECT.open(request, timeout=60) as response:
        text = response.read().decode()
    received = StreamAccumulator()
    if size is None:
        message = json.loads(text)["choices"][0]["message"]
        calls = [{**call, "index": i} for i, call in enumerate(message.get("tool_calls") or [])]
        received.add_openai_delta(message | {"tool_calls": calls})
        return received.result()
    for line in text.split("\n"):
        if line.startswith("data: {"):
            for choice in json.loads(line.removeprefix("data: "))["choices"]:
                received.add_openai_delta(choice["delta"])
    return received.result()


def judge(address: str, fixture: Fixture, family: Family) -> Status:
    """Return a fixture's status, and print the first reason if it fails."""
    streams = {f"{size} characters": ask(address, fixture, size) for size in PIECE_SIZES}
    rows = run_checks(fixture, family, Observation(nonstream=ask(address, fixture, None), streams=streams))
    failures = [row for row in rows if row.status not in (Status.PASS, Status.SOFT_PASS)]
    if failures:
        print(f"{fixture.id}: {failures[0].check}, {failures[0].strategy}: {failures[0].detail}")
    return case_status(rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="a built toolhoist")
    parser.add_argument("--at-least", type=int, default=0, metavar="N", help="fail if fewer than N fixtures pass")
    args = parser.parse_args()

    fixtures, families = load_fixtures(), load_families()
    with Backend(fixtures, families) as backend:
        threading.Thread(target=backend.serve_forever, daemon=True).start()
        try:
            with proxy(args.binary, backend.server_port) as address:
                counts = Counter(judge(address, fixture, families[fixture.family]) for fixture in fixtures)
        except (OSError, urllib.error.URLError) as error:
            sys.exit(f"could not ask the proxy: {error}")
        finally:
            backend.shutdown()
    passed = counts[Status.PASS] + counts[Status.SOFT_PASS]
    print(f"{passed} of {len(fixtures)} pass, of which {counts[Status.SOFT_PASS]} differ in white space")
    return 0 if passed >= args.at_least else 1


if __name__ == "__main__":
    sys.exit(main())
