"""Replies that fit a request's schema and depend on nothing but the request. They are not smart."""

import json
from random import Random

from delibtui.models.caching import unmarked
from delibtui.models.shared_schema import STEP


def fill(schema, rng):
    if "enum" in schema:
        return rng.choice(schema["enum"])
    match schema["type"]:
        case "object":
            return {name: fill(member, rng) for name, member in schema["properties"].items()}
        case "array" if "anyOf" in str(schema):
            return []  # claims of several types, where the schema does not say which key has which
        case "array":
            return [fill(schema["items"], rng) for _ in range(rng.randint(1, 3))]
        case "boolean":
            return rng.random() < 0.4
        case "string":
            return f"words {rng.randrange(10**6)}"
    return rng.randint(0, 4)


def step_of(body):
    return body["response_format"]["json_schema"]["name"]


def reply_to(body, **fixed):
    """Of a shared schema's steps, it takes the one whose fields the prompt asks for."""
    fields = dict(body["response_format"]["json_schema"]["schema"]["properties"])
    asked = {}
    if steps := fields.pop(STEP, None):
        shape = prompt_of(body).rpartition("Reply with: ")[2].replace('"reasoning": string, ', "")
        forms = (form["properties"] for form in steps["anyOf"])
        asked = next(form for form in forms if shape.startswith(f'{{"{next(iter(form))}":'))
    rng = Random(json.dumps(body["messages"]))
    reply = {name: fixed.get(name, fill(kind, rng)) for name, kind in (fields | asked).items()}
    step = {name: reply.pop(name) for name in asked}
    return reply | {STEP: step} if steps else reply


def answer(body, **fixed):
    return json.dumps(reply_to(body, **fixed))


def prompt_of(body):
    return "\n".join(message["content"] for message in unmarked(body["messages"]))
