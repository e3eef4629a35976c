"""Bundling of JavaScript modules."""

import re

import pytest

from tests.browser.driving import ROOT
from w2v_core.common.javascript import bundle_modules


def test_bundle_includes_each_module_once_in_dependency_order(tmp_path):
    (tmp_path / "a.js").write_text("export const a = 1;\n")
    (tmp_path / "b.js").write_text('import { a } from "./a.js";\nexport function b() {}\n')
    (tmp_path / "c.js").write_text(
        'import { b } from "./b.js";\nimport { a } from "./a.js";\nexport default b;\n'
    )
    lines = bundle_modules(tmp_path / "c.js").split("\n\n")
    assert lines == ["const a = 1;", "function b() {}", "export default b;\n"]


def test_bundle_resolves_library_imports_from_any_directory(tmp_path):
    (tmp_path / "a.js").write_text(
        'import { Camera } from "../w2v_core/analysis/maps/viewer/camera.js";\n'
    )
    assert "\nclass Camera {" in bundle_modules(tmp_path / "a.js")


@pytest.mark.parametrize("entry", sorted(ROOT.glob("pages/**/*.js")), ids=lambda path: path.stem)
def test_bundle_has_no_duplicate_declarations(entry):
    declared = re.findall(r"(?m)^(?:const|class|(?:async )?function) (\w+)", bundle_modules(entry))
    assert len(declared) == len(set(declared))
