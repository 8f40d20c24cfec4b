"""A model that follows a script, served on loopback in the three protocols that the hosts speak."""

import json
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple

NAME, READ, WRITTEN = "scripted-model", 120, 7  # the tokens that it reports for every reply


class ToolCall(NamedTuple):
    name: str
    arguments: dict | str  # text is for a tool that takes no JSON
    namespace: str | None = None


Reply = ToolCall | str
Events = Iterator[dict]


def serve(answer: Callable[[dict], Reply]) -> ThreadingHTTPServer:
    numbers = count(1)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            protocol = _PROTOCOLS.get(self.path.partition("?")[0].rpartition("/")[2])
            if protocol is None:
                self.send_error(404)
                return
            events = list(protocol(answer(request), f"call_{next(numbers)}"))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                label = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{label}data: {json.dumps(event)}\n\n".encode())
            self.wfile.write(b"data: [DONE]\n\n" * (protocol is _completions))

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server


def _messages(reply: Reply, identity: str) -> Events:
    usage = {"input_tokens": READ, "output_tokens": WRITTEN}
    message = {"id": f"msg_{identity}", "type": "message", "role": "assistant", "model": NAME, "content": []}
    if isinstance(reply, str):
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
    else:
        block, reason = {"type": "tool_use", "id": identity, "name": reply.name, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _responses(reply: Reply, identity: str) -> Events:
    if isinstance(reply, str):
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    elif reply.name == "tool_search":
        item = {"type": "tool_search_call", "call_id": identity, "execution": "client", "arguments": reply.arguments}
    elif isinstance(reply.arguments, str):
        item = {"type": "custom_tool_call", "call_id": identity, "name": reply.name, "input": reply.arguments}
    else:
        item = {"type": "function_call", "call_id": identity, "name": reply.name}
        item |= {"arguments": json.dumps(reply.arguments), "namespace": reply.namespace}
    usage = {"input_tokens": READ, "output_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
    yield {"type": "response.created", "response": {"id": identity}}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": {"id": identity, "usage": usage}}


def _completions(reply: Reply, identity: str) -> Events:
    if isinstance(reply, str):
        delta, reason = {"content": reply}, "stop"
    else:
        function = {"name": reply.name, "arguments": json.dumps(reply.arguments)}
        delta = {"tool_calls": [{"index": 0, "id": identity, "type": "function", "function": function}]}
        reason = "tool_calls"
    chunk = {"id": identity, "object": "chat.completion.chunk", "created": 1, "model": NAME}
    usage = {"prompt_tokens": READ, "completion_tokens": WRITTEN, "total_tokens": READ + WRITTEN}
    yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]}
    yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage}


_PROTOCOLS = {"messages": _messages, "responses": _responses, "completions": _completions}
