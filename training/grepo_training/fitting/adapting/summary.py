"""The outcome of adapting, as plain text."""

from collections.abc import Iterator

from grepo_training.cli.console import one_line
from grepo_training.cli.local_tasks import MINED_CAVEAT
from grepo_training.cli.tables import aligned, cell
from grepo_training.fitting.adapting.adapt import Adaptation
from grepo_training.fitting.adapting.verdict import MOST_CHANCE, Check, Verdict

_ROWS = {
    "Acc@1": "function_acc@1",
    "Acc@5": "function_acc@5",
    "Acc@10": "function_acc@10",
    "MRR": "mrr",
}
_VERDICTS: dict[Verdict, str] = {
    "better": "The tuned model is better: chance rarely gives such a gain in MRR ({test}).",
    "no_gain": "The tuned model is not better: it gains no MRR.",
    "chance": "The tuned model is not clearly better: its gain in MRR may be chance ({test}).",
    "loses_top_ten": "The tuned model is not better: it gains MRR, but loses Acc@10.",
    "behind_installed": "The tuned model beats the bundled one, but not the one that is installed.",
}


def render(done: Adaptation) -> str:
    check = done.check
    test = f"p = {check.chance:.2g}; it must be at most {MOST_CHANCE}"
    lines = [
        f"Tuned on {done.older} fixes before commit {done.commit[:12]}.",
        f"Checked on {done.newest} newer ones, of which {check.scored} edit a function.",
        "",
        *_table(check),
        "",
        "Figures are percentages. A difference is tuned less bundled, with its 95% interval.",
        *([MINED_CAVEAT] if done.mined else []),
        "",
        _VERDICTS[check.verdict].format(test=test),
        *map(one_line, _consequence(done)),
    ]
    return "\n".join(lines)


def _table(check: Check) -> Iterator[str]:
    models = {"Bundled": check.bundled, "Installed": check.installed, "Tuned": check.tuned}
    shown = {name: figures for name, figures in models.items() if figures}
    rows = [["Functions", *shown, "Difference"]]
    for title, metric in _ROWS.items():
        values = (f"{100 * figures[metric].value:.1f}" for figures in shown.values())
        rows.append([title, *values, cell(check.difference[metric], "+5.1f")])
    return aligned(rows)


def _consequence(done: Adaptation) -> Iterator[str]:
    if done.out:
        yield f"Wrote it to {done.out}, for --model. Nothing was installed."
    elif done.installed:
        yield f"Installed it as {done.model}."
        yield "grepo now uses it in this repository; `grepo-train adapt --remove` undoes that."
    else:
        kept = "the model that was adapted earlier" if done.model else "the bundled model"
        yield f"Nothing was installed: grepo keeps using {kept}."
