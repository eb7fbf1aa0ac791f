"""`chat_server.py` for any client: it takes keys in any order, and sends a whole completion.

OpenAI's SDK needs both. They cost the server CPU, so the other benchmarks go without.
"""

import asyncio
import json
import sys

import chat_server

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
bare_reply = chat_server.respond


def respond(body):
    request = json.loads(body)
    ordered = {key: request[key] for key in ("response_format", "messages")}
    sent = bare_reply(json.dumps(ordered, separators=(",", ":")).encode())
    reply = json.loads(sent.partition(b"\r\n\r\n")[2])
    reply |= {"id": "1", "object": "chat.completion", "created": 0, "model": request["model"]}
    reply["choices"][0]["index"] = 0
    reply["usage"]["total_tokens"] = sum(reply["usage"].values())
    payload = json.dumps(reply).encode()
    return HEAD % len(payload) + payload


if __name__ == "__main__":
    chat_server.DELAY_S, chat_server.respond = float(sys.argv[1]), respond
    asyncio.run(chat_server.serve())
