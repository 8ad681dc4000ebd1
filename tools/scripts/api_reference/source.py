"""The text of one header: the spelling of a declaration in it, and the comments around that."""

import re
from pathlib import Path

from clang.cindex import Cursor, CursorKind

CLASSES = {
    CursorKind.CLASS_DECL,
    CursorKind.CLASS_TEMPLATE,
    CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION,
    CursorKind.STRUCT_DECL,
    CursorKind.UNION_DECL,
}
# Words that concern the linker or the optimizer, and not the caller.
NOISE = re.compile(r"\b(ONNX_LIGHT_(\w+_API|ALWAYS_INLINE|COLD|NOINLINE|PER_MODULE)|inline) ")


def spoken(lines: list[str]) -> list[str]:
    """Return lines of comment without their slashes, and without those for clang's tools."""
    texts = [line.strip().removeprefix("//").removeprefix(" ") for line in lines]
    return [text for text in texts if not text.startswith(("NOLINT", "clang-format"))]


def plain(code: str) -> str:
    return NOISE.sub("", code).replace("ONNX_LIGHT_NAMESPACE", "onnx_light")


class Source:
    def __init__(self, path: Path) -> None:
        # libclang counts in bytes.
        self.data = path.read_bytes()
        self.lines = self.data.decode().split("\n")

    def opening_comment(self) -> list[str]:
        count = next(index for index, line in enumerate(self.lines) if not line.startswith("//"))
        return spoken(self.lines[:count])

    def includes(self) -> list[str]:
        return re.findall(r'^#include "(\S+)"', self.data.decode(), re.M)

    def comment_above(self, cursor: Cursor) -> tuple[list[str], bool]:
        """Return the comment above a declaration, and whether a blank line comes before both."""
        if self._shares_its_line(cursor):
            return [], False
        index = cursor.extent.start.line - 1
        lines: list[str] = []
        while index > 0 and self.lines[index - 1].lstrip().startswith(("//", "#if", "#undef")):
            index -= 1
            if not self.lines[index].lstrip().startswith("#"):
                lines.insert(0, self.lines[index])
        return spoken(lines), not self.lines[index - 1].strip()

    def comment_after(self, cursor: Cursor) -> str:
        """Return the comment at the end of a declaration's last line."""
        end = cursor.extent.end
        rest = self.lines[end.line - 1].encode()[end.column - 1 :].decode()
        return "".join(spoken([rest.partition("  //")[2]]))

    def whole(self, cursor: Cursor) -> str:
        """Return a declaration as it is written, without the indent of its first line."""
        start = self._start(cursor)
        text = self.data[start : cursor.extent.end.offset].decode()
        indent = len(text) - len(text.lstrip())
        return plain(text.lstrip().replace("\n" + " " * indent, "\n"))

    def statement(self, cursor: Cursor) -> str:
        """Return a declaration on one line."""
        return self._one_line(self._start(cursor), cursor.extent.end.offset)

    def head(self, cursor: Cursor) -> str:
        """Return a class or a function on one line, without its body and its initializers."""
        is_function = cursor.kind not in CLASSES
        end = cursor.extent.end.offset
        depth = 0
        # Most bodies were skipped, and lie outside the extent. Those of constexpr functions do not.
        if not is_function or any(
            c.kind == CursorKind.COMPOUND_STMT for c in cursor.get_children()
        ):
            for token in cursor.get_tokens():
                word = token.spelling
                if depth == 0 and (word == "{" or (word == ":" and is_function)):
                    end = token.extent.start.offset
                    break
                depth += (word == "(") - (word == ")")
        return self._one_line(self._start(cursor), end)

    def macro_head(self, cursor: Cursor) -> str:
        """Return the name and the parameters of a macro."""
        text = self.data[cursor.extent.start.offset : cursor.extent.end.offset].decode()
        name = cursor.spelling
        if text.startswith(name + "("):
            name = text[: text.index(")") + 1]
        return "#define " + " ".join(name.replace("\\", " ").split())

    def is_written_out(self, cursor: Cursor) -> bool:
        """Return false for a declaration that a macro makes."""
        first_word = re.split(r"\W", cursor.spelling)[0]
        return self.data.startswith(first_word.encode(), cursor.location.offset)

    def _line_start(self, cursor: Cursor) -> int:
        return int(cursor.extent.start.offset - cursor.extent.start.column + 1)

    def _shares_its_line(self, cursor: Cursor) -> bool:
        before = self.data[self._line_start(cursor) : cursor.extent.start.offset]
        return b"{" in before or b";" in before

    def _start(self, cursor: Cursor) -> int:
        # An extent leaves out the attributes at its start.
        if self._shares_its_line(cursor):
            return int(cursor.extent.start.offset)
        return self._line_start(cursor)

    def _one_line(self, start: int, end: int) -> str:
        lines = [line.partition("  //")[0] for line in self.data[start:end].decode().split("\n")]
        return plain(" ".join(" ".join(lines).split())).replace("( ", "(")
