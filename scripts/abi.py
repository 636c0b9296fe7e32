#!/usr/bin/env python3
"""Checks the public C interface against packaging/abi.txt, or records it there.

Additions are always recorded. A change or a removal is recorded only if CHANGELOG.md explains it.
Clang parses the headers, a program compiled from them prints the sizes and values, and nm lists
what the library exports."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
HEADING = """\
# What compiled programs rely on, on 64-bit Linux. A line changes or goes only if CHANGELOG.md
# names it. Write this file only with scripts/generate.
"""
# Macros that must stay, but whose text is not a promise.
FREE_MACROS = re.compile(r"VH_(VERSION_\w+|API|BEGIN_C|END_C)")
HARM = {
    "function": "compiled programs call it as it was",
    "type": "programs are written with it as it was",
    "field": "compiled programs read and write it as it was",
    "size": "compiled programs embed it, or step through arrays of it, at that size",
    "value": "compiled programs hold that number",
    "constant": "programs rely on what it meant",
}
SOVERSION = "library soversion"

Node = dict[str, Any]  # of Clang's syntax tree
Facts = dict[str, str]  # like {"value vh_status.VH_OK": "0"}


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def children(node: Node, kind: str) -> list[Node]:
    return [child for child in node.get("inner", []) if child.get("kind") == kind]


def type_of(node: Node) -> str:
    """Spelt the same by every version of Clang."""
    spelling: str = node["type"]["qualType"]
    return spelling.replace("_Bool", "bool").replace(" [", "[")


def comment_of(node: Node) -> str:
    parts = (p for c in children(node, "FullComment") for p in children(c, "ParagraphComment"))
    lines = (line["text"] for part in parts for line in children(part, "TextComment"))
    return " ".join(" ".join(lines).split())


def fixed_structs(structs: dict[str, Node]) -> set[str]:
    """Those that cannot grow: said so, embedded, or behind a pointer that a count follows."""
    fixed = {name for name, struct in structs.items() if "never grows" in comment_of(struct)}
    for struct in structs.values():
        for field, following in pairwise([*children(struct, "FieldDecl"), {"name": ""}]):
            if "*" not in type_of(field) or following["name"].endswith("count"):
                fixed.update(re.findall(r"\w+", type_of(field)))
    return fixed & structs.keys()


def printed(key: str, text: str, *numbers: str) -> str:
    """A C statement that prints a fact, with a number for each {} in its text."""
    line = json.dumps(f"{key}: {text}\n".replace("{}", "%lld"))
    return f"printf({', '.join([line, *(f'(long long)({number})' for number in numbers)])});"


def struct_statements(name: str, struct: Node, is_fixed: bool) -> Iterator[str]:
    tag, fields = f"struct {name}", children(struct, "FieldDecl")
    if is_fixed:
        yield printed(f"size {name}", "{}", f"sizeof({tag})")
    for field in fields:
        offset, size = f"offsetof({tag}, {field['name']})", f"sizeof(({tag} *)0)->{field['name']}"
        text = type_of(field) + ", offset {}, size {}"
        yield printed(f"field {name}.{field['name']}", text, offset, size)
    if fields[0]["name"] == "struct_size":
        why = f"{name} ends in padding, so struct_size could not tell whether a later field is set"
        yield f'_Static_assert({offset} + {size} == sizeof({tag}), "{why}");'


def statements(declarations: list[Node], structs: dict[str, Node]) -> Iterator[str]:
    fixed = fixed_structs(structs)
    for node in declarations:
        name = node.get("name", "")
        if node["kind"] == "FunctionDecl":
            yield printed(f"function {name}", type_of(node))
        elif node["kind"] == "TypedefDecl":
            yield printed(f"type {name}", type_of(node))
        elif node is structs.get(name):
            yield from struct_statements(name, node, name in fixed)
        for value in children(node, "EnumConstantDecl"):
            yield printed(f"value {name}.{value['name']}", "{}", value["name"])


def constants(macros: str, structs: dict[str, Node]) -> Iterator[tuple[str, str]]:
    """An options struct's initialiser grows with it, and so gives a fact for each field."""
    for name, text in sorted(re.findall(r"^#define (VH_\w+) ?(.*)", macros, re.M)):
        if initialiser := re.fullmatch(r"\{(sizeof\((\w+)\).*)\}", text):
            values = re.findall(r"\{(?:[^{}]|\{[^{}]*\})*\}|[^, ][^,]*", initialiser[1])
            fields = children(structs[initialiser[2]], "FieldDecl")
            for field, value in zip(fields, values, strict=False):
                yield f"constant {name}.{field['name']}", value
        else:
            yield f"constant {name}", "defined" if FREE_MACROS.fullmatch(name) else text


def parsed(listing: str) -> Facts:
    return dict(re.findall(r"^(\w+ \S+): (.*)", listing, re.M))


def declared_facts(include: Path) -> Facts:
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(folder, "facts.c"), Path(folder, "facts")
        clang = ["clang", "-std=c11", f"-I{include}", str(source)]
        headers = [path.relative_to(include) for path in sorted(include.glob("voxhalo/*.h"))]
        includes = "".join(f"#include <{header}>\n" for header in [*headers, "stdio.h"])
        source.write_text(includes)
        macros = output(*clang, "-E", "-dM")
        tree = output(*clang, "-fsyntax-only", "-fparse-all-comments", "-Xclang", "-ast-dump=json")
        declarations = [
            node
            for node in json.loads(tree)["inner"]
            if node.get("name", "").startswith("vh_") and node.get("storageClass") != "static"
        ]
        structs = {node["name"]: node for node in declarations if children(node, "FieldDecl")}
        body = "\n".join(statements(declarations, structs))
        source.write_text(f"{includes}int main(void) {{\n{body}\n}}\n")
        output(*clang, "-o", program)
        return parsed(output(program)) | dict(constants(macros, structs))


def export_faults(facts: Facts, library: Path) -> Iterator[str]:
    symbols = output("nm", "--dynamic", "--defined-only", "--portability", library)
    exported = {line.split()[0] for line in symbols.splitlines()}
    declared = {key.split()[1] for key in facts if key.startswith("function ")}
    for name in sorted(declared - exported):
        yield f"{name} is declared, but {library} does not export it"
    for name in sorted(exported - declared):
        yield f"{library} exports {name}, which no public header declares"


def extent(field: str) -> range:
    offset, size = map(int, re.findall(r", \w+ (\d+)", field)[-2:])
    return range(offset, offset + size)


def breaks(promised: Facts, facts: Facts) -> Iterator[tuple[str, str]]:
    """Each key that old programs would suffer from, and why."""
    for key, was in promised.items():
        if facts.get(key) != was:
            now = f'is now "{facts[key]}"' if key in facts else "is gone"
            yield key, f'was "{was}" and {now}: {HARM[key.split()[0]]}'
    for key in facts:
        if key in promised or not key.startswith("field "):
            continue
        struct = key.split()[1].split(".")[0]
        older = [text for other, text in promised.items() if other.startswith(f"field {struct}.")]
        if f"size {struct}" in promised:
            yield key, f"is new, but {struct} never grows: it is embedded or comes in arrays"
        elif any(extent(facts[key]).start < extent(text).stop for text in older):
            yield key, "is new, but not at the end: compiled programs do not set those bytes"


def name_of(key: str) -> str:
    """What the changelog must name. A struct stands for its fields, as one moves the others."""
    kind, name = key.split()
    return name.split(".")[-1 if kind == "value" else 0]


def newest_section(changelog: str) -> str:
    """What an earlier release said explains no new change."""
    return "".join(re.split(r"^## ", changelog, flags=re.M)[:2])


def harms_binaries(key: str) -> bool:
    """A compiled program carries its own copy of the default options."""
    return not (key.startswith("constant ") and "." in key)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["check", "record"])
    parser.add_argument("library", type=Path, help="like build/libvoxhalo.so")
    parser.add_argument("--include", type=Path, default=ROOT / "include", help="holds voxhalo/*.h")
    parser.add_argument("--list", type=Path, default=ROOT / "packaging/abi.txt")
    parser.add_argument("--changelog", type=Path, default=ROOT / "CHANGELOG.md")
    arguments = parser.parse_args()

    listing = arguments.list.read_text()
    promised = parsed(listing)
    soversion = int(promised.pop(SOVERSION, "0"))
    try:
        facts = declared_facts(arguments.include)
        faults = list(export_faults(facts, arguments.library))
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.cmd[0]} failed, for the reason above")
    broken = dict(breaks(promised, facts))
    named = re.findall(r"\w+", newest_section(arguments.changelog.read_text())) if broken else []
    if unexplained := [key for key in broken if name_of(key) not in named]:
        names = sorted(set(map(name_of, unexplained)))
        faults += [f"{key} {broken[key]}" for key in unexplained]
        faults.append(
            "Keep what is listed as it was, and add a new name or a last field instead. If users "
            f"gain by the change, name {', '.join(names)} with the upgrade step in the newest "
            f"section of {arguments.changelog}."
        )
    if faults:
        sys.exit("\n".join([*faults, f"{arguments.list} is unchanged."]))

    changes = [f"{key} {why}" for key, why in broken.items()]
    known = promised | broken
    changes += [f"{key}: {text}" for key, text in facts.items() if key not in known]
    if arguments.action == "record":
        if any(map(harms_binaries, broken)):
            soversion += 1
            print(f"The SONAME is now libvoxhalo.so.{soversion}; build the library again.")
        lines = [f"{SOVERSION}: {soversion}", *re.findall(r"^broken .*", listing, re.M)]
        lines += [f"broken {key} {why}" for key, why in broken.items()]
        lines += [f"{key}: {text}" for key, text in facts.items()]
        arguments.list.write_text(HEADING + "".join(f"{line}\n" for line in lines))
        print(*changes, f"{len(changes)} recorded in {arguments.list}", sep="\n")
    elif changes:
        way_out = "To record them, run scripts/generate."
        sys.exit("\n".join([*changes, f"These are not in {arguments.list}. {way_out}"]))


if __name__ == "__main__":
    main()
