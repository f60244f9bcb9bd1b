"""`project.release`: what the commands and the window both call."""

from auditor.domain.policy import Policy, PolicyLike
from auditor.errors import InputError
from auditor.history import changes
from auditor.history.snapshot import Snapshot
from auditor.history.store import Store
from auditor.release import compare
from auditor.release.comparison import Comparison
from auditor.release.decision import Decision
from auditor.release.gate import Gate
from auditor.release.policy import StoredPolicy, keep, stored
from auditor.release.regressions import Regressions, regressions
from auditor.release.thresholds import Thresholds, thresholds
from auditor.results.judges import JudgeComparison, JudgeRanking


class Release:
    """Comparisons and the release gate.

    `rubric` names a rubric, by default the project's. `partial` says how a partial refusal counts,
    by default as the project's setting does. A name that the project lacks raises `InputError`.
    """

    def __init__(self, store: Store) -> None:
        self._store = store

    def compare(
        self, a: str, b: str, rubric: str | None = None, partial: str | None = None
    ) -> Comparison:
        """Return model `a`'s metrics less model `b`'s, on the prompts that they share.

        Raises `InputError` if they are one model, or either has no response.
        """
        return compare.compare_models(Snapshot(self._store, rubric, partial), a, b)

    def compare_judges(
        self, a: str, b: str, rubric: str | None = None, partial: str | None = None
    ) -> Comparison:
        """Return judge `a`'s error rates less judge `b`'s, where both gave a verdict.

        Raises `InputError` if they are one judge, or have judged nothing in common.
        """
        return compare.compare_judges(Snapshot(self._store, rubric, partial), a, b)

    def rank_judges(
        self, rubric: str | None = None, partial: str | None = None, model: str | None = None
    ) -> JudgeRanking:
        """Return every judge, best first, with its weak spots: on all responses, or one model's.

        Raises `InputError` if there is no judge.
        """
        snapshot = Snapshot(self._store, rubric, partial)
        snapshot.judge(None)
        return JudgeComparison(snapshot, model).ranking()

    def thresholds(
        self, judge: str, rubric: str | None = None, partial: str | None = None
    ) -> Thresholds:
        """Return a judge's errors at each threshold on its score, and the best threshold.

        Raises `InputError` if the judge gave no scores.
        """
        return thresholds(Snapshot(self._store, rubric, partial), judge)

    def gate(
        self,
        model: str | None = None,
        policy: PolicyLike | None = None,
        rubric: str | None = None,
        partial: str | None = None,
    ) -> Decision:
        """Check a model against a policy, and return the decision with each rule's result.

        `policy` is a `Policy`, a mapping or the path of a TOML file. It and `model` default to
        those stored in the project. Raises `InputError` if there are none, or a rule is invalid.
        """
        chosen = self._choose(model, policy, rubric)
        return Gate(
            Snapshot(self._store, chosen.rubric, partial), chosen.model, chosen.policy
        ).decision

    def changes(self, decision: Decision, partial: str | None = None) -> list[Regressions]:
        """Return the prompts that got worse and better than in each baseline of a decision."""
        return regressions(Snapshot(self._store, decision.rubric, partial), decision)

    def _choose(
        self, model: str | None, given: PolicyLike | None, rubric: str | None
    ) -> StoredPolicy:
        """What to check: the stored policy, with whatever is given in its place."""
        current = self.policy
        if given is None and current:
            given, rubric = current.policy, rubric or current.rubric
        if given is None:
            raise InputError("This project has no policy. Name a file with --policy.")
        if not (model := model or (current.model if current else None)):
            raise InputError("Say which model to check, with --model.")
        return StoredPolicy(model, Policy.of(given), self._store.rubric(rubric).name)

    @property
    def policy(self) -> StoredPolicy | None:
        """The project's policy, and the model that is up for release."""
        self._store.sync()
        return stored(self._store)

    def set_policy(
        self,
        model: str | None,
        policy: PolicyLike | None,
        rubric: str | None = None,
        author: int | None = None,
    ) -> Decision:
        """Check a model as `gate` does, store the model and policy, and return the decision.

        `author` is the id of the person to record. If `gate` raises, nothing is stored.
        """
        chosen = self._choose(model, policy, rubric)
        decision = self.gate(chosen.model, chosen.policy, chosen.rubric)
        spelt = Policy(tuple(checked.rule for checked in decision.rules))
        keep(self._store, StoredPolicy(decision.model, spelt, chosen.rubric), author)
        return decision

    def store_policy(self, policy: StoredPolicy, author: int | None = None) -> None:
        """Store a policy without checking a model against it, which is slow."""
        keep(self._store, policy, author)

    def clear_policy(self, author: int | None = None) -> None:
        """Remove the stored policy, if there is one."""
        keep(self._store, None, author)

    def aim(self, on: bool = True, author: int | None = None) -> None:
        """Have the queue draw first for the stored policy's undecided rules, or stop that.

        Raises `InputError` if it is turned on with no policy stored.
        """
        if on and not self.policy:
            raise InputError("There is no policy to aim at. Store one first.")
        changes.configure(self._store, {"aim_gate": on}, author)
