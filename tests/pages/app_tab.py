"""A browser tab without a browser: app.py in Streamlit's `AppTest`, operated by keys and labels."""

import json
import re
import time
from functools import cache
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import lxml.html
from streamlit.components.v2.bidi_component.main import _make_trigger_id
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.element_tree import Block, Widget

APP_PATH = Path(__file__).parents[2] / "app.py"
TIMEOUT_SECONDS = 120  # only prevents hangs
_MARKUP = re.compile(r"\\(.)|\*\*|`|:material/\w+:|:(?:small|orange|gray|blue|red|green)\[|\]")
_get_component_manager = cache(BidiComponentManager)


def create_app_test():
    app = AppTest.from_file(APP_PATH, default_timeout=TIMEOUT_SECONDS)
    app._bidi_component_manager = _get_component_manager()  # a new one scans every package
    return app


def strip_markdown(text):
    return _MARKUP.sub(lambda match: match[1] or "", text)


class AppTab:
    """A new session at `url`, such as "queries?run=1". Every action fails on a page's exception.

    A widget's `name` is its key, or else part of its label. `app` is the underlying `AppTest`.
    """

    def __init__(self, url=""):
        page, _, query = url.partition("?")
        self.app = create_app_test()
        self.app.query_params.update(parse_qsl(query, keep_blank_values=True))
        if page not in ("", "train"):  # the default page has no path
            self.app.switch_page(f"pages/{page}.py")
        self.rerun()

    @property
    def page(self):
        return self.app.session_state["link_page"]

    @property
    def url_params(self):
        return self.get_data("url_page")["choices"]

    @property
    def url(self):
        return f"{self.page}?{urlencode(self.url_params)}"

    @property
    def text(self):
        """The labels and texts of Streamlit's elements, one per line, including closed popovers."""
        return "\n".join(strip_markdown(text) for node in self.app for text in _get_texts(node))

    def rerun(self, widget_states=None):
        self.app._run(widget_states) if widget_states else self.app.run()
        assert not self.app.exception, self.app.exception[0].proto
        return self

    def wait_until(self, condition):
        """Rerun, as a progress bar's polling does, until `condition()` is truthy, and return it."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (result := condition()):
            assert time.monotonic() < deadline, self.text
            time.sleep(0.2)
            self.rerun()
        return result

    def wait_for_text(self, text):
        self.wait_until(lambda: text in self.text)
        return self

    def go_to_page(self, page):
        self.app.switch_page(f"pages/{page}.py")
        return self.rerun()

    def find_widgets(self, name, *types):
        """Return the widgets with the key `name`, or else the label, or else part of a label."""
        widgets = [n for n in self.app if isinstance(n, Widget) and n.type in (types or [n.type])]
        labels = [strip_markdown(getattr(widget, "label", "")) for widget in widgets]
        return (
            [widget for widget in widgets if widget.key == name]
            or [widget for widget, label in zip(widgets, labels, strict=True) if name == label]
            or [widget for widget, label in zip(widgets, labels, strict=True) if name in label]
        )

    def get_widget(self, name, *types):
        widgets = self.find_widgets(name, *types)
        assert len(widgets) == 1, f"{len(widgets)} widgets match {name!r} in:\n{self.text}"
        return widgets[0]

    def click_button(self, name):
        self.get_widget(name, "button").click()
        return self.rerun()

    def set_value(self, name, value):
        """Set a widget to `value`, which for a choice is the option's value and not its label."""
        self.get_widget(name).set_value(value)
        return self.rerun()

    def upload_file(self, file_name, data, index=0):
        self.app.file_uploader[index].set_value((file_name, data, "application/octet-stream"))
        return self.rerun()

    def find_component(self, key):
        return next((node for node in self.app.get("bidi_component") if node.key == key), None)

    def get_data(self, key):
        """Return the data that the component `key` receives, waiting for it to be rendered."""
        self.wait_until(lambda: self.find_component(key) is not None)
        proto = self.find_component(key).proto
        return json.loads(proto.json or proto.mixed.json)

    def get_ranked_words(self, name):
        return [word for word, _ in self.get_data(f"{name}_list")["rows"]]

    def get_html_texts(self, *class_names):
        """Return the texts of the `st.html` elements that match the nested `class_names`."""
        elements = [lxml.html.fromstring(node.proto.body) for node in self.app.get("html")]
        for name in class_names:
            elements = [match for element in elements for match in element.find_class(name)]
        return [" ".join(" ".join(element.itertext()).split()) for element in elements]

    def wait_for_tokens(self, text):
        """Wait until the preview on the Corpus page contains `text`, and return the preview."""
        self.wait_until(lambda: text in "".join(self.get_html_texts("tokens")))
        return "".join(self.get_html_texts("tokens"))

    def send_event(self, key, event, value):
        """Do what `setTriggerValue(event, value)` does in the script of the component `key`."""
        states = self.app._tree.get_widget_states()
        states.widgets.add(
            id=_make_trigger_id(self.find_component(key).proto.id, "events"),
            json_trigger_value=json.dumps([{"event": event, "value": value}]),
        )
        return self.rerun(states)


def _get_texts(node):
    proto = getattr(node, "proto", None)
    if isinstance(node, Block):
        return [] if proto is None else re.findall(r'(?:label|title): "(.*)"', str(proto))
    fields = () if node.type == "html" else ("label", "body", "text", "code_text")
    return filter(None, (getattr(proto, field, "") for field in fields))
