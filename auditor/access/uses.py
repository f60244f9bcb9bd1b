"""What a project has a use for. The window shows a screen, tab, menu entry or button only then."""

from enum import Flag, auto

from auditor.domain.entries import HOLDING_TEXT, Kind, PairBody, Part, PersonBody
from auditor.history.log import History
from auditor.history.snapshot import Snapshot


class Has(Flag):
    """What something may need before it is of use."""

    NOTHING = 0

    # The window knows these at any time (`Session.has`).
    PROJECT = auto()
    LEAD = auto()
    """The person at the window is one."""
    IMPORTING = auto()
    """They may import: as a lead, or into a new project."""
    PROMPTS = auto()
    RESPONSES = auto()
    VERDICTS = auto()
    COLLEAGUES = auto()
    """Others work on it or, in a packet, have sent word."""
    RUNS = auto()
    """Some were made, or the prompts have no responses or no judge yet."""
    WITHDRAWN = auto()
    """An import, a run, a pair or a merge was taken out, so there may be text to purge."""

    # These hold under one rubric, and take a snapshot (`in_snapshot`).
    JUDGE = auto()
    TWO_JUDGES = auto()
    SCORES = auto()
    TWO_MODELS = auto()
    LABELS = auto()
    ALL_LABELS = auto()
    SAMPLE = auto()
    """Chance chose items to label, as the queue does."""
    SECOND_REVIEWS = auto()
    SLICES = auto()
    TAGS = auto()
    """Something that places a figure on the scorecard."""


def those(facts: dict[Has, object]) -> Has:
    """The ones that hold."""
    return Has(sum(fact.value for fact, holds in facts.items() if holds))


def in_history(history: History) -> Has:
    """Quick enough for a key press: it reads no data, and a label leaves it as it was."""
    changed = history.last_change(Part.SETUP, Part.DATA, Part.RUNS, Part.MERGES)
    return history.cache.get(in_history, lambda: _in_history(history), depends_on=changed)


def _in_history(history: History) -> Has:
    with history.lock:
        kinds = {entry.kind for entry in history.notable if history.counts(entry.seq)}
        models, judges = history.actors.names("model"), history.actors.names("judge")
        told = history.db.is_packet and any(it.body.feedback for it in history.of_kind(PersonBody))
        # What an undone merge brought is stored, but is no longer among the entries.
        aside = history.stored.keys() - history.entries.keys() if history.merges else ()
        held = (*history.notable, *(history.stored[seq] for seq in aside))
        withdrawn = any(it.kind in HOLDING_TEXT and not history.counts(it.seq) for it in held)
        withdrawn |= any(it.body.withdrawn for it in history.of_kind(PairBody))
    prompts = bool(models or kinds & {Kind.IMPORT, Kind.PAIR, Kind.STUDY})
    return Has.PROJECT | those(
        {
            Has.PROMPTS: prompts,
            Has.RESPONSES: models,
            Has.VERDICTS: judges,
            Has.COLLEAGUES: len(history.people) > 1 or not history.db.path or told,
            Has.RUNS: kinds & {Kind.RUN, Kind.TUNING} or (prompts and not (models and judges)),
            Has.WITHDRAWN: withdrawn,
        }
    )


def in_snapshot(snapshot: Snapshot) -> Has:
    """Slow on a large project: keep it off the window's thread."""
    # Too much to load before the first item.
    from auditor.release.thresholds import scoring_judges
    from auditor.results.replay import obstacle
    from auditor.studies.scorecard import is_tagged

    states = snapshot.label_states.values()
    return those(
        {
            Has.JUDGE: snapshot.judges,
            Has.TWO_JUDGES: len(snapshot.judges) > 1,
            Has.SCORES: scoring_judges(snapshot),
            Has.TWO_MODELS: len(snapshot.models) > 1,
            Has.LABELS: any(state.final for state in states),
            Has.ALL_LABELS: not obstacle(snapshot),
            Has.SAMPLE: snapshot.evidence.rounds,
            Has.SECOND_REVIEWS: any(len(state.independent) > 1 for state in states),
            Has.TAGS: is_tagged(snapshot),
        }
    )
