"""The files that clang-tidy reads: the build's unity files, with their sources pasted in.

Some checks look only at the main file, so an #include of a source would hide it from them.

    joined.py join BUILD FOLDER   writes them into FOLDER, and prints all files to check
    joined.py locate              copies clang-tidy's output, with the sources' own names and lines
"""

import re
import subprocess
import sys
from pathlib import Path


def pasted(source: Path) -> str:
    def from_anywhere(include: re.Match[str]) -> str:
        beside = source.parent / include[1]
        return f'#include "{beside}"' if beside.exists() else include[0]

    text = re.sub(r'^#include "(.*)"', from_anywhere, source.read_text(), flags=re.MULTILINE)
    return f'#line 1 "{source}"\n{text}'


def join(build: str, folder: str) -> None:
    tracked = subprocess.check_output(["git", "ls-files", "*.cpp", "*.cu"], text=True)
    alone = {Path(name).resolve(): name for name in tracked.splitlines()}
    for unit in sorted(Path(build).rglob("unity/*")):
        sources = [Path(name) for name in re.findall(r'#include "(/.*)"', unit.read_text())]
        sources = [source for source in sources if alone.pop(source.resolve(), None)]
        if sources:
            joined = Path(folder) / f"joined_{unit.name}"
            joined.write_text("".join(map(pasted, sources)))
            print(joined)
    print(*alone.values(), sep="\n")


def in_source(place: re.Match[str]) -> str:
    before = Path(place[1]).read_text().splitlines()[: int(place[2])]
    start = max(number for number, line in enumerate(before) if line.startswith("#line 1 "))
    source = before[start].split('"')[1]
    return f"{source}:{len(before) - start - 1}"


def locate() -> None:
    print(re.sub(r"(/\S*/joined_\w+\.\w+):(\d+)", in_source, sys.stdin.read()), end="")


{"join": join, "locate": locate}[sys.argv[1]](*sys.argv[2:])
