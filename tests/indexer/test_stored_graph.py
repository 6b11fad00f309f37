import sqlite3
from contextlib import closing

from grepo_indexer.graph import Edge
from grepo_indexer.source import MAX_FILE_BYTES

FILES = {
    "docs/guide/start.md": "Start.",
    "pkg/base.py": "class Base:\n    def run(self): ...\ndef helper(): ...",
    "pkg/job.py": """
        from .base import Base, helper
        class Job(Base):
            def start(self):
                self.run(helper)
        """,
}


def query(index, sql):
    with closing(sqlite3.connect(index.store.path)) as db:
        return db.execute(sql).fetchall()


def newest_files(index):
    newest = "graph = (SELECT max(id) FROM graphs)"
    return query(index, f"SELECT path FROM nodes WHERE {newest} AND kind = 'file' ORDER BY path")


def test_every_node_and_edge_is_stored(make_repo, open_index):
    index = open_index(make_repo(FILES).path)
    index.graph()
    nodes = query(index, "SELECT kind, path, name, start_line, end_line FROM nodes ORDER BY id")
    assert nodes == [
        ("module", "pkg/base.py", "", 1, 3),
        ("class", "pkg/base.py", "Base", 1, 2),
        ("function", "pkg/base.py", "Base.run", 2, 2),
        ("function", "pkg/base.py", "helper", 3, 3),
        ("module", "pkg/job.py", "", 1, 4),
        ("class", "pkg/job.py", "Job", 2, 4),
        ("function", "pkg/job.py", "Job.start", 3, 4),
        ("directory", "", "", None, None),
        ("file", "docs/guide/start.md", "", None, None),
        ("directory", "pkg", "", None, None),
        ("directory", "docs/guide", "", None, None),
        ("directory", "docs", "", None, None),
    ]
    labels = [name or path for _, path, name, *_ in nodes]
    edges = query(index, "SELECT source, kind, target FROM edges")
    assert {(labels[source], kind, labels[target]) for source, kind, target in edges} == {
        ("", "contain", "docs"),
        ("", "contain", "pkg"),
        ("docs", "contain", "docs/guide"),
        ("docs/guide", "contain", "docs/guide/start.md"),
        ("pkg", "contain", "pkg/base.py"),
        ("pkg", "contain", "pkg/job.py"),
        ("pkg/base.py", "contain", "Base"),
        ("pkg/base.py", "contain", "helper"),
        ("Base", "contain", "Base.run"),
        ("pkg/job.py", "contain", "Job"),
        ("Job", "contain", "Job.start"),
        ("Job", "inherit", "Base"),
        ("Job.start", "call", "Base.run"),
        ("Job.start", "read", "helper"),
    }


def test_edges_are_read_in_both_directions(make_repo, open_index):
    graph = open_index(make_repo(FILES).path).graph()
    run, start = map(graph.snapshot.names.index, ("Base.run", "Job.start"))
    assert (graph.targets(start, Edge.CALL), graph.sources(run, Edge.CALL)) == ([run], [start])
    assert graph.targets(run, Edge.CALL) == []


def test_a_survey_parses_nothing_and_sees_what_is_built(make_repo, open_index):
    index = open_index(make_repo(FILES).path)
    survey = index.survey()
    assert (survey.pending, survey.edges) == (["pkg/base.py", "pkg/job.py"], None)
    assert index.files_parsed == 0
    index.graph()
    survey = index.survey()
    assert survey.pending == []
    assert survey.edges == {"call": 1, "contain": 11, "inherit": 1, "read": 1}


def test_deleted_files_and_links_are_no_nodes(make_repo, open_index):
    repo = make_repo(FILES | {"gone.txt": ""})
    index = open_index(repo.path)
    index.graph()
    repo.write({"gone.txt": None})
    (repo.path / "link.md").symlink_to("docs/guide/start.md")
    index.graph()
    assert newest_files(index) == [("docs/guide/start.md",)]


def test_a_skipped_file_is_a_plain_file(make_repo, open_index):
    repo = make_repo(FILES)
    index = open_index(repo.path)
    index.graph()
    repo.write({"big.py": b"#" * (MAX_FILE_BYTES + 1)})
    index.graph()
    assert newest_files(index) == [("big.py",), ("docs/guide/start.md",)]


def test_only_the_latest_graphs_are_kept(make_repo, open_index):
    repo = make_repo()
    index = open_index(repo.path)
    for number in range(5):
        repo.write({"a.py": f"def f{number}(): ..."})
        index.graph()
    names = query(index, "SELECT name FROM nodes WHERE kind = 'function' ORDER BY name")
    assert names == [("f2",), ("f3",), ("f4",)]
    assert query(index, "SELECT count(*) FROM edges") == [(6,)]
