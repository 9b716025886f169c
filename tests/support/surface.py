"""What users can rely on, as one line for each fact: commands, flags, YAML keys, Python names and JSON fields.

This runs under the code of older commits too, so it uses only the public surface and the group of commands.
tests/data/surface/record.py stores what it finds there.
"""

import inspect
import json
import os
import sys

import click

import msdump
from msdump import _cli

# In the folder that `support.surface_inputs.prepare` fills. An older commit may lack an option that one of them needs.
JSON_COMMANDS = (
    "ls v1",
    "show v1 0:0",
    "show v1 1:0",
    "show live 0",
    "show live 1",
    "check v1",
    "check damaged",
    "stats v1",
    "stats v1 --by device --by stream --by rank",
    "stats live",
    "stats live --per operator",
    "diff v1 changed",
    "diff v1 live",
    "diff live live",
    "replay v1 0:0 --model model.py:wrong --save saved",
    "replay v1 0:0 --source wrong.cpp --against-source right.cpp --costs --why z[0]",
    "kernel toolbox.o",
    "kernel sidecar.json",
    "sim home",
    "doctor",
)
_MAX_ARGUMENTS = 3
_KINDS = (bool, int, float, str, bytes, list, tuple, dict, os.PathLike)


def describe(output_of):
    """`output_of` runs msdump with a list of words, and gives its standard output."""
    [group] = [each for each in vars(_cli).values() if isinstance(each, click.Group)]
    facts = {*_command_facts("msdump", group), *_python_facts()}
    facts.update(_key_facts("", json.loads(output_of(["config", "schema"]))))
    for command in JSON_COMMANDS:
        if output := output_of([*command.split(), "--json"]):
            facts.update(_json_facts(f"json `{command}` ", json.loads(output)))
    return facts


def _command_facts(name, command):
    context = click.Context(command)
    options = [each for each in command.params if isinstance(each, click.Option)]
    arguments = [each for each in command.params if isinstance(each, click.Argument)]
    yield f"command `{name}` exists"
    if not any(option.required for option in options):
        yield f"command `{name}` needs no option"
    least = sum(max(each.nargs, 1) for each in arguments if each.required)
    most = _MAX_ARGUMENTS if any(each.nargs < 0 for each in arguments) else sum(each.nargs for each in arguments)
    yield from (f"command `{name}` takes {count} arguments" for count in range(least, most + 1))
    for option in options:
        for flag in (*option.opts, *option.secondary_opts):
            lead = f"flag `{name} {flag}`"
            yield f"{lead} takes {'no value' if option.is_flag or option.count else 'a value'}"
            yield from [f"{lead} may be repeated"] * option.multiple
            yield from (f"{lead} accepts {choice}" for choice in getattr(option.type, "choices", ()))
            if not option.is_flag and isinstance(option.default, str | int | float):
                yield f"{lead} is {option.default} by default"
    for each in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from _command_facts(f"{name} {each}", command.get_command(context, each))


def _key_facts(path, schema):
    kinds = schema.get("type", [])
    yield from (f"key `{path}` takes {kind}" for kind in ([kinds] if isinstance(kinds, str) else kinds))
    yield from (f"key `{path}` accepts {value}" for value in schema.get("enum", ()))
    if "default" in schema:
        yield f"key `{path}` is {schema['default']} by default"
    for each in schema.get("anyOf", ()):
        yield from _key_facts(path, each)
    for name, each in schema.get("properties", {}).items():
        yield from _key_facts(f"{path}.{name}", each)
    for mark, word in (("[]", "items"), (".*", "additionalProperties")):
        if isinstance(schema.get(word), dict):
            yield from _key_facts(path + mark, schema[word])


def _json_facts(path, value):
    yield f"{path}exists" if path.endswith(" ") else f"{path} exists"
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _json_facts(f"{path}.{name}", each)
    elif isinstance(value, list):
        for each in value:
            yield from _json_facts(f"{path}[]", each)
    elif value is not None:
        yield f"{path} is a {'number' if type(value) in (int, float) else type(value).__name__}"


def _python_facts():
    for name in msdump.__all__:
        yield f"python `{name}` exists"
        value = getattr(msdump, name)
        # Users only receive the other classes.
        if (
            inspect.isfunction(value)
            or name in ("Capture", "ArgsHandleContext")
            or hasattr(value, "__dataclass_fields__")
        ):
            yield from _signature_facts(name, value)
    for example in _examples():
        kind = type(example).__name__
        yield f"python `{kind}` is what its name in msdump stands for: {isinstance(example, getattr(msdump, kind))}"
        for name in (name for name in dir(example) if not name.startswith("_")):
            yield f"python `{kind}.{name}` exists"
            member = getattr(example, name)
            if inspect.ismethod(member):
                yield from _signature_facts(f"{kind}.{name}", member)
            yield from (f"python `{kind}.{name}` is a {each.__name__}" for each in _KINDS if isinstance(member, each))
        yield f"python `bool({kind})` is {bool(example)}"


def _examples():
    capture = msdump.Capture("v1")
    launch = capture.launches[0]
    result = msdump.replay(launch, model="model.py:wrong")
    yield from (capture, launch, launch.args[0], launch.tiling, result, result.mismatches[0], result.findings[0])
    yield from msdump.replay_all([launch], model="model.py:wrong")
    if hasattr(launch, "args_context"):
        yield from (launch.args_context(), capture.launches[-1].gaps[0])


def _signature_facts(name, function):
    parameters = inspect.signature(function).parameters.values()
    for position, each in enumerate(parameters):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"python `{name}` takes {each.name} at position {position}"
        if each.kind in (each.KEYWORD_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"python `{name}` takes the keyword {each.name}"
        if each.kind is each.VAR_KEYWORD:
            yield f"python `{name}` takes further keywords"
        if isinstance(each.default, str | int | float | tuple | None):
            yield f"python `{name}` has {each.name}={each.default!r} by default"
    # A call that worked gave some first parameters. A later version may need fewer, but no others.
    required = [each for each in parameters if each.default is each.empty and "VAR" not in each.kind.name]
    if all(each.kind is not each.KEYWORD_ONLY for each in required):
        positional = sum("POSITIONAL_" in each.kind.name for each in parameters)
        yield from (f"python `{name}` can be called with {n} arguments" for n in range(len(required), positional + 1))


if __name__ == "__main__":
    import subprocess

    def _output_of(words):
        return subprocess.run([sys.executable, "-S", "-m", "msdump", *words], stdout=subprocess.PIPE, text=True).stdout

    print("\n".join(sorted(describe(_output_of))))
