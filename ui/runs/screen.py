"""The Runs screen. Work started here goes on while the user is on any other."""

from functools import partial

from auditor.access.uses import Has
from auditor.browse.query import Query
from auditor.domain.tuning import Tuning
from auditor.errors import CancelledError
from auditor.history.runs import Run
from auditor.runs.background import Order
from auditor.ui.dialogs import judges
from auditor.ui.problems import describe
from auditor.ui.progress import run_long
from auditor.ui.runs.detail import Action, RunDetail
from auditor.ui.runs.forms import JudgeForm, ModelForm, TuneForm
from auditor.ui.runs.job import Job
from auditor.ui.screen import Screen
from auditor.ui.session import Session
from auditor.ui.tasks import Refresher
from auditor.ui.widgets.basics import Card, Empty, Text, button, column, holder, row, stack
from auditor.ui.widgets.dialog import confirm, tell
from auditor.ui.widgets.needs import show_useful
from auditor.ui.widgets.table import Table
from auditor.util.words import title

Listed = Run | Tuning
_NOTHING = (
    "Nothing has been run yet",
    "Have a model answer this project's prompts, or a judge rate the responses. Runs go on while "
    "you review, and nothing is sent anywhere until you start one.",
)
_NO_PROMPTS = (
    "Nothing to run yet",
    "A model needs prompts. Import some from the File menu, or write them under Pairs.",
)
_FIRST = "Your first run is under way", "It goes on while you review, and will be listed here."


class RunsScreen(Screen):
    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.jobs: list[Job] = []
        self._items: list[Listed] = []
        self._wanted: object = None
        self._scores: dict[int, str] = {}
        self._listing = Refresher(self, self._list)
        self._scoring = Refresher(self, self._scored)
        self.table, self.detail = Table("Runs and tunings", stretch=2), RunDetail()
        self.table.itemSelectionChanged.connect(self._select)
        self.news, self.problem = Text("", "notice", wrap=True), Text("", "warning", wrap=True)
        self._under_way = column()
        self._empty = Empty(*_NOTHING)
        self._pages = stack(
            self._empty, holder(row((Card(self.table), 5), (self.detail, 4), gap=12))
        )
        start = self.start
        buttons = (
            button("Tune a prompt…", lambda: TuneForm(self, session, start, {}).open()),
            button("Add a judge…", lambda: judges.add_judge(self, session)),
            button("Run a model…", lambda: ModelForm(self, session, start, {}).open(), "primary"),
        )
        self._needs = dict(zip(buttons, (Has.PROMPTS, Has.RESPONSES, Has.PROMPTS), strict=True))
        header = row(Text("Runs", "title"), None, *buttons)
        self.arrange(header, self.news, self.problem, self._under_way, (self._pages, 1))
        self._say()

    def take(self, request: object) -> None:
        if isinstance(request, judges.RunAJudge):
            JudgeForm(self, self.session, self.start, {}).open()
        elif isinstance(request, judges.TuneAJudge):
            config = self.session.info.judge_settings(request.name)
            config = config if config.get("kind") == "chat" else {}
            TuneForm(self, self.session, self.start, config, request.name).open()

    def refresh(self) -> None:
        project = self.session.project
        show_useful(self.session.has, self._needs)
        self._explain_empty()
        self._listing.request(lambda: [*project.runs.listed(), *project.runs.tunings()])

    def _list(self, items: list[Listed]) -> None:
        wanted, self._wanted = self._wanted or (self.chosen and _key(self.chosen)), None
        self._items = sorted(items, key=lambda item: item.at)[::-1]
        self._pages.setCurrentIndex(bool(items))
        rows = [
            [item.name, title(item.kind), title(item.contents)]
            if isinstance(item, Run)
            else [item.config["model"], "Tuning", item.summary]
            for item in self._items
        ]
        self.table.fill(["Name", "Kind", "Result"], rows)
        self.table.setColumnWidth(0, min(self.table.columnWidth(0), self.width() // 5))
        keys = [_key(item) for item in self._items]
        self.table.selectRow(keys.index(wanted) if wanted in keys else 0)
        self._select()

    @property
    def chosen(self) -> Listed | None:
        at = self.table.currentRow()
        return self._items[at] if 0 <= at < len(self._items) else None

    def _select(self) -> None:
        if (item := self.chosen) is None:
            return
        actions: list[Action] = [("Use this prompt…", self._again), ("Tune further…", self._tune)]
        if isinstance(item, Run):
            actions = [("Run again…", self._again)] * bool(item.config)
            actions += [("Browse", self._browse)]
            tunable = item.kind == "model" or item.config.get("kind") == "chat"
            actions += [("Tune…", self._tune)] * tunable
            actions += [("Withdraw…", self._withdraw)]
            if item.kind == "judge" and not self.jobs:
                runs = self.session.project.runs
                self._scoring.request(lambda: {item.id: runs.score(item).sentence})
        self.detail.offer(actions)
        self._scored({})

    def _scored(self, scores: dict[int, str]) -> None:
        self._scores |= scores
        if item := self.chosen:
            score = self._scores.get(item.id, "") if isinstance(item, Run) else ""
            self.detail.show_item(item, score)

    def _config(self) -> dict[str, object]:
        """The chosen item's settings. They only fill in a form, which the user then confirms."""
        if isinstance(item := self.chosen, Tuning):
            field = "prompt" if item.target == "judge" else "system"
            return item.config | {field: item.prompt, "rubric": item.rubric}
        return item.config if item else {}

    def _again(self) -> None:
        config, item = self._config(), self.chosen
        if (kind := config.get("kind")) in ("classifier", "moderator"):
            self.session.choose_rubric(str(config["rubric"]))
            judges.KINDS[str(kind)][1](self, self.session)
            return
        name = item.name if isinstance(item, Run) else f"{config['model']} tuned"
        form = ModelForm if "system" in config else JudgeForm
        form(self, self.session, self.start, config, name).open()

    def _tune(self) -> None:
        run = self.chosen
        judge = run.name if isinstance(run, Run) and run.kind == "judge" else None
        TuneForm(self, self.session, self.start, self._config(), judge).open()

    def _browse(self) -> None:
        if isinstance(run := self.chosen, Run):
            self.session.choose_rubric(run.rubric or self.session.rubric.name)
            own = Query(filters={"model": (run.name,)})
            self.session.go.emit("Browse", own if run.kind == "model" else Query(judge=run.name))

    def _withdraw(self) -> None:
        if self.jobs:
            tell(self, "Something is running", "Stop it, or let it end, before withdrawing a run.")
        elif isinstance(run := self.chosen, Run):
            runs = self.session.project.runs

            def withdraw() -> None:
                run_long(self, "Withdrawing", lambda _: runs.withdraw(run.kind, run.name))

            what = (
                "Its results are taken out of every figure and screen, and running it again would "
                "repeat every call. Labels that people made are kept."
            )
            confirm(self, f"Withdraw {run.name}?", what, "Withdraw", withdraw)

    def start(self, name: str, order: Order) -> None:
        self._say()
        self._scores.clear()
        if_stopped = "Its results are kept. Start it again with the same settings to resume."
        if_stopped = "The prompt is unchanged." if order.method.startswith("tune") else if_stopped
        work = partial(self.session.project.runs.in_background, order)
        job = Job(name, work, partial(self._ended, if_stopped))
        self.jobs.append(job)
        self._under_way.addWidget(job)
        self._explain_empty()

    def _explain_empty(self) -> None:
        idle = _NOTHING if Has.PROMPTS in self.session.has else _NO_PROMPTS
        self._empty.say(*(_FIRST if self.jobs else idle))

    def _ended(self, if_stopped: str, job: Job, outcome: object) -> None:
        if job not in self.jobs:
            return
        self.jobs.remove(job)
        job.hide()
        job.deleteLater()
        self._explain_empty()
        if isinstance(outcome, CancelledError):
            self._say(f"Stopped {job.title[0].lower()}{job.title[1:]}. {if_stopped}")
        elif isinstance(outcome, Exception):
            self._say(problem=f"{job.title}: {describe(outcome)}")
        elif isinstance(outcome, Run):
            self._wanted = _key(outcome)
            text = " ".join([f"{outcome.name}: {outcome.contents}.", *outcome.notes])
            self._say(problem=text) if outcome.counts["failed"] else self._say(text)
        elif isinstance(outcome, Tuning):
            self._wanted = _key(outcome)
            self._say(f"{outcome.summary}. {outcome.conclusion}")
        self.refresh_when_visible()

    def _say(self, news: str = "", problem: str = "") -> None:
        self.news.say(news)
        if problem or not news:  # One job's success doesn't hide another's failure.
            self.problem.say(problem)

    def leave(self) -> None:
        jobs, self.jobs = self.jobs, []
        for job in jobs:
            job.leave()
        for job in jobs:
            job.wait()


def _key(item: Listed) -> object:
    return item.id if isinstance(item, Run) else (item.prompt, item.calls, item.tokens)
