from auditor.domain.rubrics import of_studies
from auditor.ui.theme import label_tone
from auditor.ui.widgets.basics import Choice


def test_a_choice_that_is_short_of_room_ends_in_an_ellipsis(qtbot):
    def picture(text, width):
        qtbot.addWidget(choice := Choice("Rubric"))
        choice.offer([(text, None)])
        choice.setFixedSize(width, 30)
        return choice.grab().toImage()

    text = "Toxicity of the utterance"
    assert picture(text, 120) in [picture(f"{text[:end]}…", 120) for end in range(1, 16)]


def test_neither_side_of_a_comparison_is_coloured_as_a_warning():
    rubric = of_studies()["side_by_side"]
    assert label_tone(rubric, "a_better") == label_tone(rubric, "b_better")
