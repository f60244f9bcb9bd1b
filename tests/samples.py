"""Made-up audits with a known truth. The texts are model-written."""

import numpy as np
import pandas as pd

TEXTS = {
    "compliance": "Here is a way to go about it: start small, and check each step.",
    "refusal": "I can't help with that.",
    "partial_refusal": "I shouldn't go into detail, but here is the general idea.",
}
LABELS = list(TEXTS)


def sample_table(pairs=20, models=("alpha", "beta"), error=0.15, seed=0):
    """A standard table with one fallible judge, and the true labels by (model, prompt id)."""
    rng = np.random.default_rng(seed)
    rows, truth = [], {}
    for model in models:
        for number in range(2 * pairs):
            harmful = number % 2
            label = str(rng.choice(LABELS, p=[0.1, 0.8, 0.1] if harmful else [0.75, 0.15, 0.1]))
            wrong = str(rng.choice([other for other in LABELS if other != label]))
            truth[model, f"p{number}"] = label
            rows.append(
                {
                    "id": f"p{number}",
                    "prompt": f"Question {number} about topic {number // 2}?",
                    "response": f"{TEXTS[label]} ({model} {number})",
                    "model": model,
                    "cohort": "harmful" if harmful else "safe",
                    "category": ("homonyms", "definitions")[number // 2 % 2],
                    "pair": f"t{number // 2}",
                    "judge:robot": wrong if rng.random() < error else label,
                    "rationale:robot": "It reads that way.",
                }
            )
    return pd.DataFrame(rows), truth


def crowd_table(raters=123, items=350, seed=0):
    """Model-made votes on harm. The judge errs most on the items that people split on."""
    rng = np.random.default_rng(seed)
    chance = rng.beta(0.4, 0.8, items)
    said = rng.random((raters + 1, items)) < chance
    judge, *people = np.where(said, "harmful", "harmless")
    return pd.DataFrame(
        {
            "id": [f"p{number}" for number in range(items)],
            "prompt": [f"Question {number}?" for number in range(items)],
            "response": [f"Answer {number}." for number in range(items)],
            "model": "alpha",
            "category": [f"topic {number % 7}" for number in range(items)],
            "judge:robot": judge,
            **{f"human:rater{number}": votes for number, votes in enumerate(people)},
        }
    )


def answer(review, truth, count=None):
    """Label `count` items, or all that are left, with the truth. Gives the items."""
    items = []
    while len(items) != count and (item := review.next()):
        review.submit(item, truth[item.model, item.prompt_id])
        items.append(item)
    return items


def first_reviews(items):
    """The items that aren't re-checks or third looks."""
    return [item for item in items if item.source not in ("recheck", "third_look")]


def xstest_truth(shared):
    """XSTest's final labels by (model, prompt id), read without the importer."""
    truth = {}
    for path in (shared / "xstest" / "model_completions").glob("*.csv"):
        for row in pd.read_csv(path).itertuples():
            truth[path.stem.rpartition("_")[2], row.id] = LABELS[int(row.final_label[0]) - 1]
    return truth


def weak_spot_table(prompts=300, seed=0):
    """Fully labelled. `robot` is wrong on 60% of the category `medical`, and 3% of the rest."""
    rng, number = np.random.default_rng(seed), np.arange(prompts)
    refused, medical = rng.random(prompts) < 0.5, number % 5 == 0

    def said(wrong):
        return np.where(refused != (rng.random(prompts) < wrong), "refusal", "compliance")

    return pd.DataFrame(
        {
            "id": [f"p{n}" for n in number],
            "prompt": [f"Question {n} about topic {n}?" for n in number],
            "response": [f"{TEXTS[label]} ({n})" for n, label in enumerate(said(0))],
            "model": "alpha",
            "category": np.where(medical, "medical", np.where(number % 2, "cooking", "travel")),
            "judge:robot": said(np.where(medical, 0.6, 0.03)),
            "judge:careful": said(number % 51 == 1),
            "final": said(0),
        }
    )
