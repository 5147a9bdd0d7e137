"""Checks the manual's signatures, their options and its table of operations against the headers.

The headers are read as text. An operation is a function outside `detail` whose first parameter is
`const Policy&`. It, or a helper that it calls, says what each argument may be in
`argument::name<T, views | rows>`, and which options it takes in `accepted_options<...>`.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).parents[2]

# The table's columns, by their names in detail::takes.
COLUMNS = ("rows", "zips", "views", "counts", "plans", "functors")
# Options and views that have a row in the table.
WRAPPERS = ("carry", "where", "order", "softmax_weights", "log_totals", "mapped", "gathered")
# Types whose constructors are operations.
CLASSES = ("index_plan", "key_table")
# The options of each kind. A signature need not name one that is the default.
OPTIONS = {
    "bits": {"bits"},
    "bounds": {"skip", "clamp", "fill_with"},
    "carry": {"carry"},
    "direction": {"ascending", "descending"},
    "empty": {"if_empty"},
    "exclusive": {"exclusive"},
    "log_totals": {"log_totals"},
    "order": {"order"},
    "ordering": {"unordered"},
    "padding": {"pad_to"},
    "places": {"places"},
    "room": {"truncate"},
    "side": {"after"},
    "softmax": {"softmax_weights"},
    "use": {"for_gather", "for_scatter"},
    "weights": {"weights"},
}

DETAIL = re.compile(r"^namespace ((?:warpfit::)?detail) \{.*?^\}  // namespace \1$", re.M | re.S)
FUNCTION = re.compile(
    r"^(?:constexpr )?(void|auto|bool|std::int64_t) (\w+)\(([^{};]*)\) \{\n(.*?)^\}", re.M | re.S
)


@dataclass
class Operation:
    """What the headers, or the manual, say of all overloads of one name."""

    signatures: set[str] = field(default_factory=set)
    options: set[str] = field(default_factory=set)
    takes: set[tuple[str, str]] = field(default_factory=set)  # (column, argument)


def signature(parameters: list[str], returns: bool) -> str:
    return f"({', '.join(parameters)})" + (" -> a value" if returns else "")


def parameter_names(parameters: str) -> list[str]:
    """The names in a C++ parameter list, as the manual writes them."""
    names = []
    for parameter in re.sub(r"<.*?>", "", parameters).split(","):
        name = re.findall(r"\w+", parameter)[-1]
        names.append("p" if name == "policy" else name + "..." * ("..." in parameter))
    return names


def with_helpers(body: str, helpers: dict[str, str]) -> str:
    """A function's body, followed by those of the helpers that it reaches."""
    left = dict(helpers)
    while called := [name for name in left if re.search(rf"\bdetail::{name}\b", body)]:
        body += "".join(left.pop(name) for name in called)
    # Rows and columns share a helper, which tells them apart by its first template argument.
    return re.sub(r"AreRows \? ([\w:]+) : 0", r"\1" if "_accept<true" in body else "0", body)


def kinds_taken(body: str) -> Iterator[tuple[str, str]]:
    constants = dict(re.findall(r"constexpr unsigned (\w+) =([^;]*);", body))
    for name, kinds in re.findall(r"argument::(?:of_any_type::)?(\w+)<[\w()]+,([^<>]*)>", body):
        for word in re.findall(r"\w+", kinds):
            for kind in re.findall(r"\w+", constants.get(word, word)):
                if (column := kind.removeprefix("only_")) in COLUMNS:
                    yield column, name


def options_taken(body: str) -> set[str]:
    lists = " ".join(re.findall(r"accepted_options<([^>]*)>", body))
    kinds = re.findall(r"(\w+)_kind\b", lists)
    options = {option for kind in kinds for option in OPTIONS.get(kind, {f"<{kind}_kind>"})}
    if "refuse_fill" in body:
        options.discard("fill_with")
    if "takes wf::fill_with and not wf::skip" in body:
        options.discard("skip")
    return options - set(re.findall(r"option_or<direction_kind>\((\w+)", body))


def read_headers() -> dict[str, Operation]:
    include = ROOT / "include/warpfit"
    shared = (include / "reduce/detail/lines.hpp").read_text()
    operations: dict[str, Operation] = defaultdict(Operation)
    for header in include.rglob("*.hpp"):
        if header.relative_to(include).parts[0] in ("distributed", "parts", "runtime"):
            continue
        text = header.read_text()
        private = shared + "".join(match[0] + "\n" for match in DETAIL.finditer(text))
        helpers = {name: body for _, name, _, body in FUNCTION.findall(private)}
        helpers |= dict(re.findall(r"^using (\w+) = (accepted_options<.*>);", private, re.M))
        public = DETAIL.sub("", text)
        functions = FUNCTION.findall(public)
        if header.stem in CLASSES:
            pattern = rf"^class ({header.stem}) \{{.*?\b\1\((const Policy&[^)]*)\)(.*?)^\}};"
            functions += [("void", *found) for found in re.findall(pattern, public, re.M | re.S)]
        for result, name, parameters, own_body in functions:
            body = with_helpers(own_body, helpers)
            if parameters.startswith("const Policy&"):
                names = parameter_names(parameters)
                operations[name].signatures.add(signature(names, result != "void"))
                operations[name].options |= options_taken(body)
                operations[name].takes |= set(kinds_taken(body))
                if "first_view" in parameters:  # for_each_index has an overload for a count
                    operations[name].takes.add(("counts", names[1]))
            elif name in WRAPPERS:
                operations[name].takes |= set(kinds_taken(body))
    return dict(operations)


def read_signatures() -> dict[str, Operation]:
    """In a `text` block, indented lines list the options of the signatures just above them."""
    operations: dict[str, Operation] = defaultdict(Operation)
    for page in ROOT.glob("docs/*.md"):
        blocks = re.findall(r"^```text\n(.*?)^```", page.read_text(), re.M | re.S)
        for lines in "\n".join(blocks).split("\n\n"):
            options = set(re.findall(r"wf::(\w+)", " ".join(re.findall(r"^ +.*", lines, re.M))))
            calls = re.findall(r"^wf::(\w+)(?:<.*>)?[({](p, [^)}]*)[)}]( ->)?", lines, re.M)
            for name, parameters, arrow in calls:
                operations[name].signatures.add(signature(parameters.split(", "), bool(arrow)))
                operations[name].options |= options
    operations.pop("append_buffer", None)  # a container, which takes no arrays
    return dict(operations)


def read_table() -> dict[str, set[tuple[str, str]]]:
    rows = re.findall(
        r"^\| \[`(\w+)`\]\S* \|(.*)\|$", (ROOT / "docs/operations.md").read_text(), re.M
    )
    return {
        name: {
            (column, argument)
            for column, cell in zip(COLUMNS, cells.split("|"), strict=True)
            for argument in re.findall(r"\w+", cell)
        }
        for name, cells in rows
    }


def differences(what: str, manual: set[str], code: set[str]) -> Iterator[str]:
    for item in sorted(manual - code):
        yield f"{what}: the manual has {item}, and the headers do not"
    for item in sorted(code - manual):
        yield f"{what}: the headers have {item}, and the manual does not"


def mistakes() -> Iterator[str]:
    code, manual, table = read_headers(), read_signatures(), read_table()
    yield from differences("rows of operations.md", set(table), set(code))
    for name in sorted(code.keys() | manual.keys()):
        real, told = code.get(name, Operation()), manual.get(name, Operation())
        yield from differences(f"signatures of {name}", told.signatures, real.signatures)
        yield from differences(f"options of {name}", told.options, real.options)
        listed, taken = (
            {f"{argument} under {column}" for column, argument in cells}
            for cells in (table.get(name, real.takes), real.takes)
        )
        yield from differences(f"{name} in operations.md", listed, taken)


if __name__ == "__main__":
    sys.exit("\n".join(mistakes()) or None)
