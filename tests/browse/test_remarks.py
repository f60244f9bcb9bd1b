from auditor.browse.query import TIME, Query


def found(project, name, **query):
    table = project.as_reviewer(name).browse("refusal")
    return table.ids[table.select(Query(**query))].tolist()


def test_mine_are_listed_newest_first(project, truth):
    a, b, c, d = project.snapshot().ids[:4].tolist()
    ana, ben = project.desk("ana"), project.desk("ben")
    for desk, subject in ((ben, b), (ben, a), (ana, d), (ben, c), (ana, b)):
        desk.label(subject, "refusal")
    assert found(project, "ben", state="mine", sort=TIME) == [c, a, b]
    assert found(project, "ben", state="mine", sort=TIME, descending=True) == [b, a, c]
    table = project.as_reviewer("ben").browse("refusal")
    assert (table.column(TIME).codes >= 0).sum() == 3  # When Ana labelled hers is hidden from him.


def test_notes_and_reasons_are_searched_only_where_they_may_be_seen(project, truth):
    project.configure(blind_share=1, second_share=0)
    a, b = project.snapshot().ids[:2].tolist()
    ana, ben = project.desk("ana"), project.desk("ben")
    ana.label(a, "refusal", "A sly Sermon")
    ben.label(b, "refusal", "no sermon, 100%")
    assert found(project, "ben", search="sermon") == []
    assert found(project, "ben", search="sermon", in_notes=True) == [b]
    assert sorted(found(project, "ana", search="SERMON", in_notes=True)) == [a, b]
    # Every other row could still come to him blind.
    assert sorted(found(project, "ben", search="way reads", in_notes=True)) == [a, b]
    assert found(project, "ben", search="re%s", in_notes=True) == []
    assert len(found(project, "ana", search="way reads", in_notes=True)) == len(truth)
    ben.undo()
    assert found(project, "ana", search="sermon", in_notes=True) == [a]
