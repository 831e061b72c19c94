#!/usr/bin/python3
"""Checks that includes point only downward, in the checkout that is the working directory.

A layer of libkevy may include the layers that libkevy/local.mk lists before it. libshm includes
only itself. libsecurity and the programs build on the layers that they link, and a program never
includes another. Within all of those, neither folders nor headers may include each other in a
circle. A folder of sources that has no place in this order is a fault too.
"""

import os
import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Iterable, Iterator, NamedTuple

PROGRAMS = ["kevyd", "kevy-router", "kevy-shardd", "cli"]
INCLUDE = re.compile(r'\s*#\s*include\s*["<](.+?)[">]')

# These only sort the files of one module by subject: they and their parent call each other.
SUBJECT_FOLDERS = re.compile(r"(kevy-router|libkevy/indexes)/\w+|libkevy/commands/access")


class Include(NamedTuple):
    source: Path
    line: int
    header: Path


def allowed_includes() -> dict[str, set[str]]:
    """For each part of the tree, the parts that it may include."""
    names = re.findall(r"^include %D%/(\w+)/", Path("libkevy/local.mk").read_text(), re.MULTILINE)
    layers = [f"libkevy/{name}" for name in names]
    # What lies in libkevy itself is its public face, which only the layer behind it may know.
    layers.insert(layers.index("libkevy/embed"), "libkevy")
    allowed = {layer: set(layers[: rank + 1]) for rank, layer in enumerate(layers)}
    allowed["libshm"] = {"libshm"}
    allowed["libsecurity"] = {"libsecurity", *allowed["libkevy/server"]}
    allowed |= {program: {program, "libshm", *allowed["libsecurity"]} for program in PROGRAMS}
    allowed["kevy-shardd"] = {"kevy-shardd", "libshm", *allowed["libkevy/scripts"]}
    allowed["docs"] = {"docs", "libkevy"}
    return allowed


def part_of(path: Path) -> str:
    folders = path.parent.parts
    return "/".join(folders[: 2 if folders[:1] == ("libkevy",) else 1])


def module_of(path: Path) -> Path:
    return path.parent.parent if SUBJECT_FOLDERS.fullmatch(str(path.parent)) else path.parent


def sources() -> list[Path]:
    """Those in folders that the build has, apart from the tests."""
    folders = [makefile.parent for makefile in Path().glob("*/local.mk")]
    found = (
        path for folder in folders if folder.name != "tests" for path in folder.rglob("*.[ch]")
    )
    return sorted(path for path in found if "installed" not in path.parts)


def includes_in(source: Path) -> Iterator[Include]:
    """Looks for each header where the compiler does. The system's and config.h are left out."""
    for number, line in enumerate(source.read_text().splitlines(), 1):
        if match := INCLUDE.match(line):
            places = (folder / match[1] for folder in (source.parent, Path("libkevy"), Path()))
            header = next((place for place in places if place.is_file()), None)
            if header and header != Path("config.h"):
                yield Include(source, number, Path(os.path.normpath(header)))


def circles(edges: Iterable[tuple[Path, Path]]) -> Iterator[str]:
    """One of them, if there are any."""
    graph: TopologicalSorter[Path] = TopologicalSorter()
    for user, used in edges:
        if user != used:
            graph.add(used, user)
    try:
        graph.prepare()
    except CycleError as error:
        yield "a circle of includes: " + " -> ".join(map(str, error.args[1]))


def faults() -> Iterator[str]:
    allowed = allowed_includes()
    includes = [include for source in sources() for include in includes_in(source)]
    for part in sorted({part_of(source) for source in sources()} - allowed.keys()):
        yield f"{part} has no place among the layers"
    for source, line, header in includes:
        if part_of(header) not in allowed.get(part_of(source), {part_of(header)}):
            yield f"{source}:{line}: {part_of(source)} may not include {part_of(header)}"
    yield from circles((module_of(source), module_of(header)) for source, _, header in includes)
    yield from circles((source, header) for source, _, header in includes)


def main() -> int:
    found = list(faults())
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
