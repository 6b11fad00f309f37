"""The comparison of architectures (Table 3), and the ablations (Table 4)."""

from dataclasses import replace

from grepo_model.ranking.network import load_network
from grepo_training.experiments.findings import Findings
from grepo_training.experiments.scoreboard import Scoreboard
from grepo_training.experiments.workbench import Workbench
from grepo_training.recipe import ABLATIONS, ARCHITECTURES
from grepo_training.tasks.splits import tested_among

_NAMES = {"sage": "GraphSAGE", "gatedgcn": "GatedGCN", "gatv2": "GATv2"}


def comparison(bench: Workbench) -> Findings:
    recipe = bench.recipe
    recipes = {"No graph layers": replace(recipe, layers=0)}
    recipes |= {_name(kind): recipe.with_layers(kind) for kind in ARCHITECTURES}
    methods = {"BM25": [bench.evaluated("bm25")]}
    if not tested_among(bench.parts, load_network().metadata["data"]["repositories"]):
        methods["Bundled model"] = [bench.evaluated("gnn")]
    runs = {name: bench.seeded(bench.graphs, each) for name, each in recipes.items()}
    methods |= bench.trained(runs)
    board = Scoreboard(bench, methods, _name(recipe.architecture))
    tables = [*board.tables("Architectures"), board.repository_table()]
    return Findings(tables, {"reference": board.reference, "methods": board.standings}, board.draw)


def ablations(bench: Workbench) -> Findings:
    recipe, full = bench.recipe, _name(bench.recipe.architecture)
    recipes = {full: recipe} | {
        f"Without {part.replace('_', ' ')}": replace(recipe, without=(*recipe.without, part))
        for part in ABLATIONS
    }
    runs = {name: bench.seeded(bench.graphs, each) for name, each in recipes.items()}
    board = Scoreboard(bench, bench.trained(runs), full)
    figures = {"reference": full, "methods": board.standings}
    return Findings(board.tables("Ablations"), figures, board.draw)


def _name(architecture: str) -> str:
    return _NAMES.get(architecture, architecture.upper())
