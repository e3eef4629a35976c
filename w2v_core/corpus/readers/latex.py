"""Text extraction from LaTeX with pylatexenc. The tables list the macros that are not text."""

import re
from typing import Any

from w2v_core.corpus.readers.file import InputFile
from w2v_core.corpus.readers.sources import DOCUMENT_MARKER

_CITATION_MACROS = (
    "cite citep citet citealp citeauthor citeyear parencite textcite autocite footcite nocite"
)
_NON_TEXT_MACROS = """label ref eqref pageref autoref cref Cref includegraphics input include index
bibliography bibliographystyle bibitem pagestyle thispagestyle vspace hspace color todo
usepackage"""
# Each macro's argument specification, and the index of the argument that is text.
_MACROS: dict[str, tuple[str, int | None]] = {
    **dict.fromkeys(f"{_CITATION_MACROS} {_NON_TEXT_MACROS}".split(), ("*[[{", None)),
    **dict.fromkeys(("setlength", "setcounter", "addtolength"), ("{{", None)),
    **dict.fromkeys(("maketitle", "today", "tableofcontents"), ("", None)),
    "textcolor": ("{{", 1),
    **dict.fromkeys(("texttt", "textsf", "textup", "textmd", "textnormal", "mbox"), ("{", 0)),
}
_HEADING_MACROS = ("part", "chapter", "section")
_BLOCK_MACROS = ("subsection", "subsubsection", "paragraph", "caption", "title", "footnote")
_NON_TEXT_ENVIRONMENTS = "tikzpicture|verbatim|lstlisting|minted|comment|thebibliography"
# In code and URLs, % and $ are literal. The parser would drop the text that follows them.
_UNPARSED = re.compile(
    rf"(?s)\\begin\{{({_NON_TEXT_ENVIRONMENTS})\}}.*?(?:\\end\{{\1\}}|\Z)|\\(?:url|href)\{{[^{{}}]*\}}"
    r"|\\begin\{minipage\}(?:\[\w\])?\{[^{}]*\}|\\end\{minipage\}"
)
_DOCUMENT_START = re.compile(r"(?m)^\\(documentclass|begin\{document\})")


def is_latex(file: InputFile) -> object:
    return file.has_suffix(".tex", ".ltx") or _DOCUMENT_START.search(file.prefix[:5_000])


def extract_latex_text(file: InputFile) -> str:
    from pylatexenc import latex2text, latexwalker
    from pylatexenc.macrospec import MacroSpec

    def create_renderer(argument: int | None, before: str = "", after: str = "") -> Any:
        def render_node(node: Any, l2tobj: Any) -> str:
            arguments = node.nodeargd.argnlist if node.nodeargd and argument is not None else []
            return before + l2tobj.nodelist_to_text(arguments[argument:]) + after

        return render_node

    macros = {
        name: (argument_spec, create_renderer(text))
        for name, (argument_spec, text) in _MACROS.items()
    }
    macros |= {
        name: ("*[{", create_renderer(2, f"\n\n{DOCUMENT_MARKER}", "\n\n"))
        for name in _HEADING_MACROS
    }
    macros |= {name: ("*[{", create_renderer(2, "\n\n", "\n\n")) for name in _BLOCK_MACROS}
    macros["item"] = ("", create_renderer(None, "\n\n"))
    parser_context = latexwalker.get_default_latex_context_db()
    macro_specs = [MacroSpec(name, argument_spec) for name, (argument_spec, _) in macros.items()]
    parser_context.add_context_category("running text", macro_specs, prepend=True)
    text_context = latex2text.get_default_latex_context_db()
    text_context.add_context_category(
        "running text",
        [latex2text.MacroTextSpec(name, text) for name, (_, text) in macros.items()],
        prepend=True,
    )
    body = _UNPARSED.sub(" ", file.text.partition(r"\begin{document}")[2] or file.text)
    converter = latex2text.LatexNodes2Text(text_context, math_mode="remove")
    return str(
        converter.latex_to_text(body.partition(r"\end{document}")[0], latex_context=parser_context)
    )
