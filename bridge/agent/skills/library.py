"""Reading skill files. docs/agents.md has the format."""

import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from bridge.errors import ArmbridgeError
from bridge.text import read_text

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent
MAX_CHARACTERS = 20_000
MAX_SKILLS = 200
_HEADER = re.compile(r"\s*---[ \t]*\n(.*?)\n[ \t]*---[ \t]*(?:\n|$)", re.DOTALL)
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f]")
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


@dataclass(frozen=True)
class Skill:
    name: str
    version: str
    description: str  # when to use it; a planner sees this before it looks the skill up
    text: str
    tools: tuple[str, ...] = ()  # it is offered only where all of these are

    @property
    def sha256(self) -> str:
        """Of all that a planner sees, so that a record shows an edit even if the version was not raised."""
        return hashlib.sha256("\n".join([self.name, self.description, self.text]).encode()).hexdigest()


def load_skills(*paths: str | Path, shipped: bool = True) -> dict[str, Skill]:
    """Skills by name, from files and folders. One from a later path replaces an earlier one of that name."""
    skills: dict[str, Skill] = {}
    for path in ([SHIPPED] if shipped else []) + [Path(path).expanduser() for path in paths]:
        sources: dict[str, Path] = {}
        for file in _files_in(path):
            skill = parse_skill(read_text(file, "skill", 4 * MAX_CHARACTERS), str(file))
            if sources.setdefault(skill.name, file) != file:
                raise ArmbridgeError(f"{sources[skill.name]} and {file} are both called {skill.name!r}: rename one")
            skills[skill.name] = skill
    return skills


def usable(skills: Mapping[str, Skill], tools: Collection[str]) -> dict[str, Skill]:
    return {name: skill for name, skill in skills.items() if all(tool in tools for tool in skill.tools)}


def parse_skill(text: str, source: str = "the skill") -> Skill:
    if len(text) > MAX_CHARACTERS:
        raise ArmbridgeError(f"{source} is longer than {MAX_CHARACTERS:,} characters")
    text = "\n".join(line.rstrip() for line in text.replace("\xa0", " ").splitlines())
    if (odd := _CONTROL.search(text)) is not None:
        line = text.count("\n", 0, odd.start()) + 1
        raise ArmbridgeError(f"{source}, line {line} has the control character {odd[0]!r}: save it as plain text")
    if (found := _HEADER.match(text)) is None:
        raise ArmbridgeError(f"{source} must begin with name, version and description between two lines of ---")
    header = _parse_header(found[1], source, first_line=text.count("\n", 0, found.start(1)) + 1)
    if header.get("format", str(FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise ArmbridgeError(f"{source} has format {header['format']!r:.40}; this release reads {FORMAT_VERSION}")
    name, version, description = (_field(header, key, source) for key in ("name", "version", "description"))
    if not _NAME.fullmatch(name):
        raise ArmbridgeError(f"{source}: name {name!r:.80} must be up to 64 letters, digits, - and _")
    tools = header.get("tools", [])
    tools = tools.replace(",", " ").split() if isinstance(tools, str) else tools
    if not isinstance(tools, list) or not all(isinstance(tool, str) and _NAME.fullmatch(tool) for tool in tools):
        raise ArmbridgeError(f"{source}: tools must be a list of tool names, such as [mark_point, grasp]")
    if not (body := text[found.end() :].strip()):
        raise ArmbridgeError(f"{source} has no procedure below its header")
    return Skill(name, version, description, body, tuple(tools))


def _parse_header(text: str, source: str, first_line: int) -> dict[str, Any]:
    try:
        header = yaml.load(text, yaml.BaseLoader)  # all values stay text: version 1.10 is not 1.1
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{source}, line {first_line + mark.line}" if mark else source
        problem = getattr(error, "problem", None) or "it cannot be read"
        raise ArmbridgeError(f"{where}: the header is not YAML ({problem}). Quote a value that has a colon") from error
    return {key.lower(): value for key, value in header.items()} if isinstance(header, dict) else {}


def _field(header: Mapping[str, Any], key: str, source: str) -> str:
    value = header.get(key)
    if not isinstance(value, str) or not 0 < len(value.strip()) <= 1024:
        raise ArmbridgeError(f"{source}: the header needs a line '{key}: ...' with up to 1,024 characters of text")
    return " ".join(value.split())


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [file for file in path.glob("*.[mM][dD]") if file.stem.upper() != "README" and file.name[0] != "."]
    files += path.glob("*/SKILL.md")
    if not 0 < len(files) <= MAX_SKILLS:
        raise ArmbridgeError(f"{path} has {len(files)} skills (NAME.md or NAME/SKILL.md); it needs 1 to {MAX_SKILLS}")
    return sorted(files)
