"""The `evaluate mentions` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from peerwell.cli.console import Json, progress_bar, say, show_json, show_table
from peerwell.cli.files import check_destination, write_text
from peerwell.cli.mentions import labels
from peerwell.cli.options import Columns, Encoding, Overwrite, Project, Sheet

if TYPE_CHECKING:
    from peerwell.research.mention_designs import Evaluation


def evaluate_mentions(
    ctx: typer.Context,
    table: labels.Table = None,
    project: Project = None,
    resolution: labels.Resolution = "tie-break",
    recipe: labels.RecipeName = "fast",
    classifier: labels.Learner = None,
    splits: Annotated[int, typer.Option(min=3, max=1000)] = 30,
    per_issue: Annotated[int, typer.Option(min=20, help="The most posts to use of each.")] = 1000,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    charts: Annotated[Path | None, typer.Option(help="Draw the curves in this HTML file.")] = None,
    columns: Columns = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    overwrite: Overwrite = False,
    as_json: Json = False,
) -> None:
    """Measure how a detector carries over to other health issues. It is trained afresh."""
    from peerwell.mentions.training import Recipe
    from peerwell.research.mention_designs import evaluate_designs

    chosen = Recipe(recipe, classifier)
    if charts:
        check_destination(charts, overwrite)
    corpus = labels.read_labels(ctx, table, project, resolution)
    if not all(example.at_random for example in corpus.examples):
        say("Some posts were picked for a model's doubt, so they are harder than most.")
    with progress_bar() as progress:
        evaluation = evaluate_designs(corpus, chosen, splits, per_issue, seed, progress)
    (show_json if as_json else _show)(evaluation)
    if charts:
        write_text(charts, _charts(evaluation))


def _show(found: "Evaluation") -> None:
    print(
        f"{found.splits} splits. Each model but HOC-N+ learns from {found.training_size:,} posts."
    )
    print("HOC: the tested issue is among those learnt from. HEC: it is not.")
    if found.left_out:
        say(f"Too few labels to test: {', '.join(found.left_out)}.")
    show_table(
        ["tested on", "guessing", "design", "trained on", "AUPRC (SD)", "beside HOC-1 (95%)", "p"],
        [
            (
                row.tested_on,
                f"{found.base_rates[row.tested_on]:.3f}",
                row.design,
                row.trained_on,
                f"{row.auprc.value:.3f} ({row.deviation:.3f})",
                row.gain or "",
                f"{row.p:.2g} ({row.test})" if row.test else "",
            )
            for row in found.results
        ],
    )
    print(
        "The splits overlap, so the paper's t and KS tests overstate. The intervals allow for it."
    )
    show_table(
        ["precision at recall", *(f"{recall:.1f}" for recall in found.recalls[1::2])],
        [(name, *(f"{p:.2f}" for p in curve[1::2])) for name, curve in found.precisions.items()],
    )
    show_table(["posts learnt from", "HOC-N AUPRC (95%)"], found.learning_curve.items())


def _charts(found: "Evaluation") -> str:
    from peerwell.web.research.chart_file import chart_file, line_chart

    guess = sum(found.base_rates.values()) / len(found.base_rates)
    curves = {n: dict(zip(found.recalls, p, strict=True)) for n, p in found.precisions.items()}
    curves["guessing"] = dict.fromkeys(found.recalls, guess)
    learning = {
        name: {posts: figure[place] for posts, figure in found.learning_curve.items()}
        for place, name in enumerate(["mean", "95% low", "95% high"])
    }
    return chart_file(
        f"Health mentions: the {found.recipe} recipe over {found.splits} splits",
        [
            line_chart("Precision and recall, mean of the issues", "Recall", "Precision", curves),
            line_chart("Learning curve of HOC-N", "Posts learnt from", "AUPRC", learning),
        ],
    )
