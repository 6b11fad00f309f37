from grepo_indexer.languages.common.linking import ScopedLinker


class RustLinker(ScopedLinker):
    pass
