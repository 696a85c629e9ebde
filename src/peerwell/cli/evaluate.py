"""The table of `peerwell evaluate` commands."""

import typer

from peerwell.cli.mentions.evaluate import evaluate_mentions
from peerwell.cli.recommend.evaluate import recommenders
from peerwell.cli.research.evaluate_diversity import evaluate_diversity
from peerwell.cli.research.evaluate_factors import evaluate_factors
from peerwell.cli.research.evaluate_links import evaluate_links
from peerwell.cli.research.evaluate_topics import evaluate_topics
from peerwell.cli.search.evaluate import evaluate_search
from peerwell.cli.vitality.evaluate import evaluate_vitality

evaluate_app = typer.Typer(no_args_is_help=True, help="Measure Peerwell on your own data.")
evaluate_app.command()(recommenders)
evaluate_app.command("search")(evaluate_search)
evaluate_app.command("topics")(evaluate_topics)
evaluate_app.command("links")(evaluate_links)
evaluate_app.command("factors")(evaluate_factors)
evaluate_app.command("vitality")(evaluate_vitality)
evaluate_app.command("mentions")(evaluate_mentions)
evaluate_app.command("diversity")(evaluate_diversity)
