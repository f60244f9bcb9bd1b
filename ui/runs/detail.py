"""One run or tuning: what it was, and what came of it."""

from collections.abc import Callable, Sequence

from auditor.domain.tuning import Tuning
from auditor.history.runs import Run
from auditor.ui.widgets.basics import Card, Line, button, clear, row
from auditor.ui.widgets.text_view import Span, TextView, literal_spans
from auditor.util.words import title

Action = tuple[str, Callable[[], object]]


class RunDetail(Card):
    def __init__(self) -> None:
        name, text, actions = Line("", "heading"), TextView("Details", "body"), row()
        super().__init__(name, 4, (text, 1), actions)
        self._name, self.text, self._actions = name, text, actions
        self._shown: object = None
        self._offered: list[str] = []

    def offer(self, actions: Sequence[Action]) -> None:
        """The buttons are kept while their names are, so that the focus stays on them."""
        if self._offered != [name for name, _ in actions]:
            self._offered = [name for name, _ in actions]
            clear(self._actions)
            for name, action in actions:
                self._actions.addWidget(button(name, action))
            self._actions.addStretch()

    def show_item(self, item: Run | Tuning, score: str = "") -> None:
        config = item.config
        settings = [f"{title(k)} {value}" for k, value in config.get("parameters", {}).items()]
        server = f"{config.get('model')} at {config.get('url', 'this computer')}"
        server = server if config else "Part of Auditor"
        if isinstance(item, Tuning):
            name, results = f"Tuned prompt for {config['model']}", item.lines()
            new = "" if item.prompt == item.original else item.prompt
            prompts = {"NEW PROMPT": new, "ORIGINAL": item.original}
        else:
            name, results = item.name, [score, title(f"{item.contents}.")]
            results += [f"{item.used}."] * ("url" in config)
            results += item.notes
            prompts = {
                "SYSTEM PROMPT": config.get("system", ""),
                "PROMPT": config.get("prompt", ""),
            }
        parts = {"RESULT": results, "MODEL": [server, ", ".join(settings)]}
        parts |= {caption: [text] for caption, text in prompts.items() if text}
        self._name.setText(name)
        if parts != self._shown:
            self._shown, spans = parts, list[Span]()
            for caption, lines in parts.items():
                spans += literal_spans(f"{caption}\n", "caption")
                spans += literal_spans("\n".join(filter(None, lines)) + "\n\n")
            self.text.show_spans(spans)
