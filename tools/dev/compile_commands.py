"""Writes compile_commands.json, for clangd and clang-tidy, from Bazel's own compile actions."""

import json
import re
from typing import TypedDict

from tools.dev.workspace import ROOT, bazel


class CompileCommand(TypedDict):
    directory: str
    file: str
    arguments: list[str]


def compile_commands() -> list[CompileCommand]:
    """One command for each source file of this repository. It builds what protoc writes."""
    generators = bazel("query", 'attr(name, "_generate$", kind(genrule, //...))')
    bazel("build", *generators.split())
    graph = bazel("aquery", "--output=jsonproto", "mnemonic(CppCompile, //...)")
    # The execution root links only to the repositories that the latest build used.
    external = bazel("info", "output_base").strip() + "/external/"
    commands = {}
    for action in json.loads(graph)["actions"]:
        # The module maps serve layering_check alone, and exist only after a build.
        arguments = [
            re.sub(r"(?:^|(?<==))external/", external, argument)
            for argument in action["arguments"]
            if not argument.startswith("-fmodule")
        ]
        file = arguments[arguments.index("-c") + 1]
        if not file.endswith(".pb.cc"):
            commands[file] = CompileCommand(directory=str(ROOT), file=file, arguments=arguments)
    return [commands[file] for file in sorted(commands)]


def write_compile_commands() -> list[CompileCommand]:
    commands = compile_commands()
    (ROOT / "compile_commands.json").write_text(json.dumps(commands, indent=1))
    return commands


if __name__ == "__main__":
    print(f"compile_commands.json: {len(write_compile_commands())} files")
