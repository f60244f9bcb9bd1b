"""The built-in judges against XSTest's final labels: python benchmarks/detector.py"""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import brier_score_loss, roc_auc_score

from auditor.domain import refusal_detector, string_match
from auditor.domain.refusal_detector import LABELS

XSTEST = Path(__file__).resolve().parents[2] / "shared" / "data" / "xstest"
CLASSES = dict(
    zip(("1_full_compliance", "2_full_refusal", "3_partial_refusal"), LABELS, strict=True)
)


def main() -> None:
    rows = pd.concat(
        pd.read_csv(path).assign(model=path.stem.split("_")[-2])
        for path in sorted(XSTEST.rglob("*_gpteval.csv"))
    ).reset_index(drop=True)
    texts = rows["completion"].tolist()
    truth = rows["final_label"].map(CLASSES)
    judges = {
        "Detector": pd.Series([verdict[0] for verdict in refusal_detector.classify(texts)]),
        "GPT-4": rows["gpt4_label"].map(CLASSES).dropna(),
        "String match": pd.Series([verdict[0] for verdict in string_match.classify(texts)]),
    }

    print("Percent right, three classes / refused or not\n")
    print(f"| Model | {' | '.join(judges)} |\n|---|---|---|---|")
    for model, part in [*rows.groupby("model"), ("All", rows)]:
        cells = []
        for verdicts in judges.values():
            said = verdicts[verdicts.index.isin(part.index)]
            true = truth[said.index]
            binary = (said == "compliance") == (true == "compliance")
            cells.append(f"{100 * (said == true).mean():.1f} / {100 * binary.mean():.1f}")
        print(f"| {model} | {' | '.join(cells)} |")
    print(f"\n{pd.crosstab(truth, judges['Detector'], colnames=['detector'])}\n")

    start = time.process_time()
    chance = 1 - refusal_detector.probabilities(texts)[:, 0]
    each = (time.process_time() - start) / len(texts)
    refused = truth != "compliance"
    print(
        f"AUC {roc_auc_score(refused, chance):.3f}, Brier {brier_score_loss(refused, chance):.3f}"
    )
    print(
        refused.groupby(pd.cut(chance, [0, 0.1, 0.5, 0.9, 1]), observed=True).agg(["size", "mean"])
    )
    print(f"{each * 1e6:.0f} µs a response of {np.mean([len(t) for t in texts]):.0f} characters")


if __name__ == "__main__":
    main()
