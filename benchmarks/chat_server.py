"""A cheap chat server on loopback: `python chat_server.py DELAY_S` prints its URL and serves.

Its replies fit the schema and are of a model's length. It never accepts, so games run to the
round limit, and its estimates change in each of the first three rounds and then hold.
"""

import asyncio
import json
import re
import sys
from functools import cache
from random import Random

TEXT_WORDS = {"reasoning": 100, "message": 50, "explanation": 25}
VOCABULARY = re.findall(r"[a-z]+", " ".join(m.__doc__.lower() for m in (re, json, sys)))
FIRST_FIELD = re.compile(rb'Reply with: \{(?:\\"reasoning\\": string, )?\\"(\w+)')
rng = Random(0)


def fill(schema, draws):
    if "enum" in schema:
        return draws.choice(schema["enum"])
    match schema["type"]:
        case "object":
            return {name: fill(member, draws) for name, member in schema["properties"].items()}
        case "array":
            return [fill(schema["items"], draws) for _ in range(4)]
        case "boolean":
            return False
        case "string":
            return ""
    return draws.choice([0, 2, 3, 4, 6, 9])


@cache
def skeleton(options, round_number, first_field):
    """Of a shared schema's steps, it takes the one that starts with `first_field`."""
    schema = json.loads(options + b"}")["response_format"]["json_schema"]["schema"]
    if steps := schema["properties"].pop("this_step", None):
        forms = (form["properties"] for form in steps["anyOf"])
        schema["properties"] |= next(form for form in forms if next(iter(form)) == first_field)
    return fill(schema, Random(options + bytes([round_number])))


def respond(body):
    options = body[: body.index(b',"messages":')]
    found = re.search(rb"Round (\d+) of", body[-2500:])
    shares = b'"this_step"' in options
    first_field = FIRST_FIELD.findall(body)[-1].decode() if shares else None
    reply = dict(skeleton(options, min(int(found[1]), 3) if found else 1, first_field))
    for name in TEXT_WORDS.keys() & reply.keys():
        reply[name] = " ".join(rng.choices(VOCABULARY, k=TEXT_WORDS[name]))
    if shares:
        step = {name: reply.pop(name) for name in [*reply] if name != "reasoning"}
        reply["this_step"] = step
    content = json.dumps(reply)
    usage = {"prompt_tokens": len(body) // 4, "completion_tokens": len(content) // 4}
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": "stop"}
    payload = json.dumps({"choices": [choice], "usage": usage}).encode()
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(payload), payload)


class Connection(asyncio.Protocol):
    def connection_made(self, transport):
        self.transport, self.received = transport, b""

    def data_received(self, data):
        self.received += data
        head, separator, body = self.received.partition(b"\r\n\r\n")
        if separator and not head.startswith(b"POST /v1/chat/"):
            self.received = b""
            self.transport.write(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
        elif separator and len(body) >= int(re.search(rb"(?i)content-length: (\d+)", head)[1]):
            self.received = b""
            asyncio.get_running_loop().call_later(DELAY_S, self.transport.write, respond(body))


async def serve():
    server = await asyncio.get_running_loop().create_server(Connection, "127.0.0.1", backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    DELAY_S = float(sys.argv[1])
    asyncio.run(serve())
