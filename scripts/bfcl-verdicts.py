#!/usr/bin/env python3
"""Writes what BFCL's own checker makes of many replies, and the tools that BFCL would offer, as lines of JSON.

Usage: bfcl-verdicts.py WHEEL [RESULTS.json...] > verdicts.jsonl

The replies are each task's right answers, seeded changes to them, and those in the results of toolhoist bench.
bench/internal/bfcl has a test that must agree with every line. BFCL's dependencies are not needed.
"""

from __future__ import annotations

import ast
import copy
import importlib
import json
import random
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

Json = dict[str, Any]
Reply = list[Json]  # of {name: arguments as text}, as BFCL stores calls

CHANGES = 24  # for each task
SINGLE_TURN = re.compile(r"bfcl_eval/data/BFCL_v4_((?:live_|simple_|parallel|multiple|irrelevance)\w*)\.json")
BORROWED = {
    "utils.py": "is_java is_js is_empty_output is_function_calling_format_output _get_language_specific_hint "
    "_func_doc_language_specific_pre_processing",
    "model_handler/utils.py": "_cast_to_openai_type convert_to_tool",
    "model_handler/api_inference/openai_completion.py": "decode_ast",
    "eval_checker/eval_runner.py": "_evaluate_single_relevance_entry _evaluate_single_ast_entry",
}


def load_bfcl(wheel: zipfile.ZipFile) -> Json:
    """Takes single functions from the modules that import every provider's SDK."""
    sys.path.insert(0, str(wheel.filename))
    models: Any = SimpleNamespace(MODEL_CONFIG_MAPPING={"model": SimpleNamespace(underscore_to_dot=True)})
    sys.modules["bfcl_eval.constants.model_config"] = models
    names: Json = {"copy": copy, "json": json, "re": re, "BaseHandler": object}
    for module in ("constants.enums", "constants.type_mappings", "eval_checker.ast_eval.ast_checker"):
        names |= vars(importlib.import_module(f"bfcl_eval.{module}"))
    for path, wanted in BORROWED.items():
        for node in ast.walk(ast.parse(wheel.read(f"bfcl_eval/{path}"))):
            if isinstance(node, ast.FunctionDef) and node.name in wanted.split():
                node.decorator_list = []
                exec(ast.unparse(node), names)  # noqa: S102 - running the checker is the point
    return names


def verdict(bfcl: Json, category: str, entry: Json, truth: list[Json], reply: Reply) -> bool:
    model = SimpleNamespace(is_fc_model=True)
    handler = SimpleNamespace(decode_ast=lambda *args, **kwargs: bfcl["decode_ast"](model, *args, **kwargs))
    result = reply or "Some words."
    if "relevance" in category:
        return bool(bfcl["_evaluate_single_relevance_entry"](handler, 0, result, entry, "model", category)["valid"])
    language = bfcl["Language"][{"simple_java": "JAVA", "simple_javascript": "JAVASCRIPT"}.get(category, "PYTHON")]
    try:
        return bool(
            bfcl["_evaluate_single_ast_entry"](handler, 0, result, truth, entry, "model", category, language, None)[
                "valid"
            ]
        )
    except (AttributeError, KeyError, TypeError):  # the checker's own crash is no pass
        return False


def pick(rng: random.Random, right: object) -> object:
    """Chooses within a right value, in which a dictionary lists the right values of each key."""
    if isinstance(right, list):
        return [pick(rng, item) for item in right]
    if not isinstance(right, dict):
        return right
    chosen = {
        key: rng.choice(values) if isinstance(values, list) and values else values for key, values in right.items()
    }
    return {key: pick(rng, value) for key, value in chosen.items() if value != ""}


def change(rng: random.Random, value: object) -> object:
    if isinstance(value, (list, dict)) and value and rng.random() < 0.7:
        changed: Any = copy.copy(value)
        key: Any = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if rng.random() < 0.2:
            del changed[key]
        else:
            changed[key] = change(rng, changed[key])
        return changed
    near: list[Any] = []
    if isinstance(value, str):
        near = [value.upper(), value.replace(" ", "_") + ".", value + "s", f"'{value}'"]
    elif isinstance(value, (int, float)):
        near = [float(value), int(value), value + 1, bool(value)]
    elif isinstance(value, list):
        near = [value[::-1], value + value[:1]]
    elif isinstance(value, dict):
        near = [value | {"extra": 1}]
    return rng.choice(near * 3 + [None, "", [], {}, str(value), [value]])


def source(rng: random.Random, java: bool, value: object, nested: bool = False) -> str:
    """Spells a value in Java or JavaScript, in one of the ways that a model might."""
    if isinstance(value, list):
        items = [source(rng, java, item, True) for item in value]
        joined, added = ", ".join(items), " ".join(f"add({item});" for item in items)
        lists = [
            f"new T[]{{{joined}}}",
            f"new ArrayList<>(Arrays.asList({joined}))",
            f"new ArrayList<T>() {{{{ {added} }}}}",
        ]
        return rng.choice(lists if java else [f"[{joined}]", f"new Array({joined})"])
    if isinstance(value, dict):
        members = {key: source(rng, java, item, True) for key, item in value.items()}
        if java:
            return (
                "new HashMap<K, V>() {{ " + " ".join(f'put("{key}", {item});' for key, item in members.items()) + " }}"
            )
        return "{" + ", ".join(f"{source(rng, java, key)}: {item}" for key, item in members.items()) + "}"
    if isinstance(value, str):
        return rng.choice([f'"{value}"', f'"{value}"', f"'{value}'", value] if nested else [value] * 5 + [f'"{value}"'])
    return json.dumps(value) + rng.choice([""] * 6 + ["L", "L", "f", "n"])


def replies(category: str, entry: Json, truth: list[Json]) -> Iterator[Reply]:
    rng = random.Random(entry["id"])
    yield from (
        [],
        [{"other": "{}"}],
        [{"other": "{"}],
        [{"other": "[]"}],
        [{"other": ""}],
        [{"other": "{}"}, {"other": "1"}],
    )
    for n in range(CHANGES if truth else 0):
        calls = [(name.replace(".", "_"), pick(rng, right)) for call in truth for name, right in call.items()]
        rng.shuffle(calls)
        if n % 4:
            calls[0] = calls[0][0], change(rng, calls[0][1])
        if n == 1:
            calls = rng.choice([calls[1:], calls + calls[-1:]])
        for _, arguments in calls:
            if "java" in category and isinstance(arguments, dict) and n != 4:
                arguments.update(
                    {key: source(rng, category == "simple_java", value) for key, value in arguments.items()}
                )
        yield [{name: json.dumps(arguments)} for name, arguments in calls]


def recorded(paths: list[str]) -> dict[str, list[Reply]]:
    found = defaultdict(list)
    for path in paths:
        for trial in (
            trial for run in json.loads(Path(path).read_text(encoding="utf-8"))["models"] for trial in run["trials"]
        ):
            for side in ("raw", "proxied"):
                calls = trial[side]["turns"][0]["reply"].get("calls", [])
                found[trial["task"].replace("/", "_")].append([{call["name"]: call["arguments"]} for call in calls])
    return found


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    wheel = zipfile.ZipFile(sys.argv[1])
    bfcl, real = load_bfcl(wheel), recorded(sys.argv[2:])
    for match in filter(None, map(SINGLE_TURN.fullmatch, wheel.namelist())):
        category, answers = match[1], match[0].replace("data/", "data/possible_answer/")
        lines = [] if "relevance" in category else wheel.read(answers).splitlines()
        truths = {line["id"]: line["ground_truth"] for line in map(json.loads, lines)}
        for entry in map(json.loads, wheel.read(match[0]).splitlines()):
            truth = truths.get(entry["id"], [])
            hinted = bfcl["_func_doc_language_specific_pre_processing"](copy.deepcopy(entry["function"]), category)
            tools = bfcl["convert_to_tool"](hinted, bfcl["GORILLA_TO_OPENAPI"], bfcl["ModelStyle"].OPENAI_COMPLETIONS)
            judged = [
                {"calls": reply, "valid": verdict(bfcl, category, entry, truth, reply)}
                for reply in [*replies(category, entry, truth), *real[entry["id"]]]
            ]
            print(json.dumps({"id": entry["id"], "tools": [tool["function"] for tool in tools], "replies": judged}))


if __name__ == "__main__":
    main()
