"""The API reference is current, and shows of a header what users may use."""

import re

import pytest

import make_reference
from api_reference.declarations import read_headers, without_comment
from api_reference.pages import code_lines, make_pages, prose
from harness import BUILD

pytestmark = pytest.mark.xdist_group("reference")


@pytest.fixture(scope="module")
def headers():
    return make_reference.public_headers(BUILD)


def test_the_pages_are_current(headers):
    stored = {path.name: path.read_text() for path in make_reference.FOLDER.iterdir()}
    pages = make_pages(headers)
    stale = [name for name in sorted({*stored, *pages}) if stored.get(name) != pages.get(name)]
    assert not stale, "run tools/scripts/make_reference.py"


def test_each_public_name_has_a_comment(headers):
    assert make_reference.uncommented(headers, []) == []


def test_only_installed_headers_are_read(headers):
    names = {header.name for header in headers}
    assert {"onnxlight/onnx.h", "onnxlight/ir/graph.h", "onnxlight/analysis/shapes/rule.h"} < names
    assert not names & {"onnxlight/ir/names.h", "onnxlight/ort/decode.h"}


def test_a_header_that_gathers_others_is_shown(headers):
    assert "| `onnx.h` | `generated/onnx.onnxlight.h`" in make_pages(headers)["model.md"]


def test_the_links_lead_somewhere(headers):
    pages = make_pages(headers)
    for text in pages.values():
        for target in re.findall(r"\]\(([\w./-]+\.md)[)#]", text):
            assert target in pages or (make_reference.FOLDER / target).resolve().exists(), target


def read(text, folder):
    (folder / "a.h").write_text(text)
    return read_headers(["a.h"], [folder])[0]


def test_bodies_and_internal_names_are_left_out(tmp_path):
    header = read(
        """\
#define ONNX_LIGHT_IR_API
namespace n {
namespace wire {
int Hidden();
}
struct Later;

// A thing, in µm.
class ONNX_LIGHT_IR_API Thing {
 public:
  constexpr explicit Thing(int x = int{1}) : a(x), b{x} {}
  // Splits it.
  [[nodiscard]] int Split(int left,
                          int right) const noexcept { return left + right; }
  int Later();
  // Internal: for our tests.
  void Poke();
  void Peek();

  int _raw();
  int a, b;  // Both count.

 protected:
  // A hook.
  virtual void Hook() = 0;
  int shared_;

 private:
  void Secret();
};
inline int Thing::Later() { return 1; }

template <class T>
inline constexpr bool kIs = true;
}
#define TWICE(x) ((x) + (x))
""",
        tmp_path,
    )
    assert (
        "\n".join(code_lines(header.declarations))
        == """\
// A thing, in µm.
class Thing {
 public:
  constexpr explicit Thing(int x = int{1});
  // Splits it.
  [[nodiscard]] int Split(int left, int right) const noexcept;
  int Later();

  int a, b;  // Both count.

 protected:
  // A hook.
  virtual void Hook() = 0;
};

template <class T>
constexpr bool kIs = true;
#define TWICE(x)"""
    )


def test_a_comment_serves_its_paragraph_and_no_more(tmp_path):
    header = read(
        """\
namespace n {
// These two.
void First();
void Second();
struct Bare {
  Bare();
  int field;
  int Method();
  bool operator!() const;
};

void Alone();
void Trailing();  // This one.

// NOLINTNEXTLINE
enum Kind { kA };
}
""",
        tmp_path,
    )
    assert list(without_comment(header.declarations)) == [
        (5, "Bare"),
        (8, "Bare::Method"),
        (12, "Alone"),
        (16, "Kind"),
    ]


def test_a_header_can_be_internal(tmp_path):
    assert not read("// Tables. Internal to our layers.\nvoid F();\n", tmp_path).declarations
    assert read("// Finds internal nodes.\nvoid F();\n", tmp_path).declarations


def test_a_header_that_does_not_parse_is_an_error(tmp_path):
    with pytest.raises(SystemExit, match=r"a\.h:1:.*Missing"):
        read("Missing F();\n", tmp_path)


def test_a_comment_stays_text():
    comment = ["Takes <a.h> and `b<c>`; see docs/ir.md.", "", "  x * y;"]
    assert prose(comment) == (
        "Takes \\<a.h> and `b<c>`; see [ir.md](../ir.md).\n\n```cpp\nx * y;\n```"
    )
