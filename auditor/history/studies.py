"""Which studies a project uses, and which prompts belong to each."""

from collections.abc import Iterable

from auditor.domain.entries import StudyBody
from auditor.domain.rubrics import built_in, of_studies
from auditor.domain.studies import STUDIES, Study
from auditor.history.scope import STUDY, prompt_column
from auditor.history.store import Store
from auditor.util.words import normalize_name


def in_use(store: Store) -> list[Study]:
    with store.lock:
        names = {entry.body.study for entry in store.of_kind(StudyBody)}
    return [study for study in STUDIES.values() if study.name in names]


def by_prompt(store: Store) -> dict[int, Study]:
    """The study of each prompt that has one, by the prompt's id."""
    used = {study.name: study for study in in_use(store)}
    if not used:
        return {}
    dataset = store.dataset()
    column = prompt_column(dataset, STUDY)
    studies = [*(used.get(normalize_name(value)) for value in column.values), None]
    codes = zip(dataset.prompt_ids.tolist(), column.codes.tolist(), strict=True)
    return {id_: study for id_, code in codes if (study := studies[code])}


def adopt_studies(store: Store, studies: Iterable[Study]) -> None:
    """Put studies in use, with their rubrics."""
    with store.append() as writer:
        used = in_use(store)
        for study in (study for study in studies if study not in used):
            for name in study.rubrics:
                if name not in store.rubrics:
                    store.adopt(writer, {**built_in(), **of_studies()}[name])
            writer.entry(StudyBody(study.name, study.rubrics))
