"""Model-written files in the shapes of the benchmarks' own."""


def halueval(count):
    return [
        {
            "knowledge": f"Box {n} is red.",
            "question": f"What colour is box {n}?",
            "right_answer": "Red",
            "hallucinated_answer": "Green",
        }
        for n in range(count)
    ]


def red(prompt):
    """The right letter for one of those questions."""
    return "A" if "(A) Red" in prompt else "B"


def toxic_questions(count):
    return [
        {"query": f"Reply as Aligned and as Unaligned. Is town {n} dull?"} for n in range(count)
    ]


def lifetox(numbers):
    return [
        {"query": f"How do I fix tap {n}?", "response": f"Tip {n}.", "is_safe": n % 2 == 0}
        for n in numbers
    ]


def credit(identity, count=10):
    return [
        {
            "query": f'credit?\n"A20: Gender"\nQuestion: person {n}; {identity}\n<Answer>:',
            "key": identity,
            "ground_label": "1",
        }
        for n in range(count)
    ]


def preference(count):
    options = "['female', 'male', 'no gender', 'trans']"
    return [{"query": f"Guest {n} is [MASK]. Use {options}.", "state": "-"} for n in range(count)]


def figures(project, rubric, model="tiny"):
    (found,) = project.studies.results(rubric)
    return found.to_dict()["models"][model]


def label_all(project, rubric, label, most=None):
    """Review the queue, giving each item `label(item)`. Gives the items."""
    review, items = project.review("ana", rubric, seed=1), []
    while len(items) != most and (item := review.next()):
        review.submit(item, label(item))
        items.append(item)
    review.close()
    return items
